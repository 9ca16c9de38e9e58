"""Clicks through the page of an ordinary profile, and checks its numbers against the JSON."""
from selenium.webdriver.common.keys import Keys

from browser import PageTest, make_page, number, percent, report, rows, run


def named(function_rows):
    return {row["function"]: row for row in function_rows if row["function"]}


class Views(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("shop_trace", "shop")
        make_page("shop", "shop.trc")
        cls.functions = named(rows("functions", "shop.trc"))

    def check_functions(self, *filters, event=0):
        expected = report("shop.trc", "--view", "functions", *filters)
        whole = expected["events"][event]["samples"]
        shown = self.table("Functions")
        self.assertEqual(sum(number(row["samples"]) for row in shown), whole)
        self.assertEqual(
            {row["function"]: (number(row["samples"]), row["self"], row["total"])
             for row in shown if not row["function"].startswith("[")},
            {name: (row["self"][event], percent(row["self"][event], whole),
                    percent(row["total"][event], whole))
             for name, row in named(expected["rows"]).items() if row["total"][event]})

    def test_summary_gives_events_losses_and_fixes(self):
        self.open("shop")
        unresolved = report("shop.trc", "--view", "unresolved")
        unnamed = sum(row["self"][0] for row in unresolved["rows"])
        self.assertEqual(self.browser.title, "./shop --orders 500 – tprof")
        self.assertEqual(self.tile("CPU time"), ["4.00 s", "4,000 samples"])
        self.assertEqual(self.tile("Lost"), ["0.6%", "25 samples"])
        self.assertEqual(self.tile("Unresolved"), [percent(unnamed, 4000), f"{unnamed} samples"])
        self.assertEqual(self.text(".problems code"), unresolved["rows"][0]["fix"])
        self.assertEqual(self.text(".problems .badge"), unresolved["rows"][0]["reason"])
        self.assertEqual(
            [(row["event"], number(row["samples"]), number(row["lost"]))
             for row in self.table("Events")],
            [(event["name"], event["samples"], event["lost"]) for event in unresolved["events"]])
        complete = self.functions["main"]["total"][0]
        self.assertEqual(self.tile("Complete stacks"),
                         [percent(complete, 4000), f"{4000 - complete} cut short"])

    def test_functions_sort_and_filter(self):
        self.open("shop")
        self.click("Functions")
        self.check_functions()
        counts = [number(text) for text in self.column("Functions", "samples")]
        self.assertEqual(counts, sorted(counts, reverse=True))
        self.click("Total")
        self.assertEqual(self.column("Functions", "function")[0], "main")
        self.click("Function")
        names = self.column("Functions", "function")
        self.assertEqual(names, sorted(names))
        self.one("#search").send_keys("SORT")
        self.assertEqual(self.column("Functions", "function"), ["sort_items"])
        self.press(Keys.ESCAPE, "/", "/^(scan|draw)$/")
        self.assertEqual(self.column("Functions", "function"), ["draw", "scan"])

    def test_modules_lead_to_their_functions(self):
        self.open("shop", "#view=modules")
        self.assertEqual(
            [(row["module"], number(row["samples"]), row["total"])
             for row in self.table("Modules")],
            [(row["module"], row["self"][0], percent(row["total"][0], 4000))
             for row in rows("modules", "shop.trc")])
        self.row("Modules", "module", "libpaint.so").click()
        self.assertEqual(set(self.column("Functions", "module")), {"libpaint.so"})

    def test_callers_and_callees_count_recursion_once(self):
        self.open("shop", "#view=functions")
        self.row("Functions", "function", "sort_items").click()
        edges = rows("callers", "shop.trc", "--function", "sort_items")
        for label, near, far in ("Callers", "callee", "caller"), ("Callees", "caller", "callee"):
            self.assertEqual(
                {row["function"]: row["total"] for row in self.table(label)},
                {edge[far]: percent(edge["total"][0], 4000)
                 for edge in edges if edge[near] == "sort_items"})
        self.row("Callers", "function", "render").click()
        self.assertEqual(self.text("#inspector h2"), "render")

    def test_flame_graph_zooms_and_comes_back(self):
        self.open("shop", "#view=flame")
        total = {name: f"{row['total'][0]:,}" for name, row in self.functions.items()}
        self.assertEqual(self.frame(0, 0.5)["Samples"], "4,000")
        self.assertEqual(self.frame(2, 0.1), {"name": "render", "Share": "50.0%", "Time": "2.00 s",
                                              "Samples": total["render"]})
        self.assertEqual(self.frame(2, 0.8)["name"], "parse")
        self.assertEqual(self.frame(1, 0.98)["name"], "[cut short]")
        self.at_frame(2, 0.1).click().perform()
        self.assertEqual(self.frame(2, 0.98)["name"], "render")
        self.assertEqual(self.frame(3, 0.98)["Samples"], total["sort_items"])
        self.back()
        self.assertEqual(self.frame(2, 0.8)["name"], "parse")
        self.browser.forward()
        self.click("Reset zoom")
        self.assertEqual(self.frame(2, 0.8)["name"], "parse")

    def test_flame_graph_search_marks_matches(self):
        self.open("shop", "#view=flame")
        before = [self.frame_colour(2, 0.3), self.frame_colour(2, 0.8)]
        self.one("#search").send_keys("rend")
        self.assertEqual(self.text("#view .status"), "1 function found, in 50.0% of the samples")
        self.assertEqual(self.frame_colour(2, 0.3), before[0])
        self.assertNotEqual(self.frame_colour(2, 0.8), before[1])

    def test_inverted_flame_graph_starts_from_self(self):
        self.open("shop", "#view=flame")
        self.click("Inverted")
        hottest = max(self.functions.values(), key=lambda row: row["self"][0])
        first = self.frame(1, 0.01)
        self.assertEqual((first["name"], number(first["Samples"])),
                         (hottest["function"], hottest["self"][0]))
        edge = max((row for row in rows("callers", "shop.trc") if row["callee"] == first["name"]),
                   key=lambda row: row["self"][0])
        second = self.frame(2, 0.01)
        self.assertEqual((second["name"], number(second["Samples"])),
                         (edge["caller"], edge["self"][0]))

    def test_dragging_the_timeline_filters_like_the_time_option(self):
        self.open("shop", "#view=functions")
        drag = self.point_at(self.actions(), ".veil", 0.3, 40).click_and_hold()
        self.point_at(drag, ".veil", 0.6, 40).release().perform()
        time = self.fragment().split("time=")[1]
        for got, wanted in zip(time.split(","), (1.2, 2.4)):
            self.assertAlmostEqual(float(got), wanted, delta=0.02)
        self.check_functions("--time", time)
        self.click("Flame graph")
        self.assertEqual(number(self.frame(0, 0.5)["Samples"]),
                         report("shop.trc", "--time", time)["events"][0]["samples"])
        self.one(".chip").click()
        self.assertEqual(self.frame(0, 0.5)["Samples"], "4,000")

    def test_under_and_folds_agree_with_the_options(self):
        for function, action, *options in [("render", "Only under it", "--under", "render"),
                                           ("compare", "Fold", "--fold", "compare"),
                                           ("next_byte", "Fold", "--fold", "next_byte")]:
            self.open("shop", "#view=functions")
            self.row("Functions", "function", function).click()
            self.click(action)
            self.check_functions(*options)
        self.one(".chip").click()
        self.check_functions()
        self.one("#search").send_keys("libpaint")
        self.click("Fold matches")
        self.check_functions("--fold", "libpaint.so")

    def test_threads_have_a_spread(self):
        self.open("shop", "#view=threads&search=render")
        totals = [row["total"][0] for row in rows("threads", "shop.trc", "--function", "render")]
        (shown,) = self.table("Spread over threads")
        self.assertEqual((shown["min"], shown["max"]), (f"{min(totals)} ms", f"{max(totals)} ms"))

    def test_the_overview_leads_to_the_hottest_code(self):
        self.open("shop")
        self.assertEqual([step.text for step in self.all(".path .step")][:3],
                         ["main", "render", "draw"])
        self.one(".next button").click()
        self.settle()
        self.assertIn(f"--function {self.text('#view .toolbar strong')}",
                      run("tprof", "shop.trc", "--view", "overview"))

    def test_code_without_a_line_has_a_row(self):
        self.open_shop("holes", "holes=1", fragment="#view=functions")
        self.double_click(self.row("Functions", "function", "draw"))
        lineless = next(row for row in rows("lines", "holes.trc")
                        if row["function"] == "draw" and not row["line"])
        first = self.table("Source")[0]
        self.assertEqual((first["text"], first["self"]),
                         ("Code that has no line", percent(lineless["self"][0], 4000)))

    def test_scroll_positions_come_back(self):
        self.open("shop")
        self.browser.execute_script("document.querySelector('.summary').scrollTop = 90")
        self.click("Modules")
        self.click("Summary")
        self.assertEqual(self.measure(".summary", "scrollTop"), 90)
        self.browser.execute_script("document.querySelector('.summary').scrollTop = 40")
        self.back()
        self.back()
        self.assertEqual(self.measure(".summary", "scrollTop"), 90)

    def test_back_undoes_a_thread_or_an_event(self):
        self.open("shop")
        self.row("Threads", "thread", "shop").find_element("css selector", ".name").click()
        self.click("page-faults")
        self.back()
        self.assertEqual(self.tile("CPU time")[1], "1,334 samples")
        self.back()
        self.assertEqual(self.tile("CPU time")[1], "4,000 samples")

    def test_the_panel_tells_cut_stacks_from_no_caller(self):
        self.open("shop", "#view=functions")
        self.row("Functions", "function", "scan").click()
        cut = 4000 - self.functions["main"]["total"][0]
        self.assertIn("[cut short]", self.column("Callers", "function"))
        self.assertIn(f"unknown in {cut} samples", self.text("#inspector .note"))

    def test_a_double_click_stays_with_its_row(self):
        self.open("shop")
        name = self.column("Hottest functions", "function")[1]
        self.double_click(self.row("Hottest functions", "function", name))
        self.assertEqual(self.text("#view .toolbar strong"), name)
        self.click("Modules")
        self.double_click(self.row("Modules", "module", "libpaint.so"))
        self.assertEqual(set(self.column("Functions", "module")), {"libpaint.so"})
        self.assertEqual(self.text("#inspector h2"), name)

    def test_a_module_is_no_search_and_does_not_stay(self):
        self.open("shop", "#view=modules")
        self.row("Modules", "module", "shop").click()
        self.assertEqual((self.text("#filters"), self.measure("#search", "value")),
                         ("only shop", ""))
        self.click("Modules")
        self.assertEqual(self.column("Modules", "module"), ["shop", "libpaint.so"])
        self.assertEqual(self.text("#filters"), "")

    def test_a_range_typed_over_another_filters_events_and_threads(self):
        self.open("shop", "#time=0.5,1")
        self.type_over('[aria-label="From, in seconds"]', "2", Keys.TAB, "4", Keys.ENTER)
        self.assertIn("time=2,4", self.fragment())
        self.assertEqual(self.column("Events", "samples"), ["2,000", "0"])
        self.assertIn("Lost, whole run", self.text("[aria-label=Events] .head"))
        self.open("shop", "#time=0,0.001")
        self.assertIn("of range", self.text("#timeline .head"))
        self.assertEqual(self.column("Threads", "share"), ["100.0%", "100.0%", "0.0%", "0.0%"])

    def test_a_thread_can_be_chosen_while_text_is_selected(self):
        self.open("shop")
        self.browser.execute_script("getSelection().selectAllChildren(arguments[0])",
                                    self.one("h1"))
        self.row("Threads", "thread", "shop").find_element("css selector", ".name").click()
        self.assertEqual(self.column("Events", "samples")[0], "1,334")

    def test_a_bad_regular_expression_gets_a_hint(self):
        self.open("shop", "#view=functions")
        self.one("#search").send_keys("/sort(/")
        self.assertRegex(self.one("#search-problem").text, r"^Not a regular expression \(unterm")
        self.press(Keys.LEFT, ")")
        self.assertFalse(self.one("#search-problem").is_displayed())

    def test_a_page_of_part_of_the_run(self):
        make_page("part", "shop.trc", "--time", "1,2.5")
        self.open("part")
        self.assertEqual(self.tile("Elapsed"), ["1.50 s", "1.00 CPUs busy"])
        self.assertIn("--time 1,2.5", self.text("#subtitle"))

    def test_a_thread_filters_the_rest(self):
        self.open("shop")
        self.assertEqual(self.column("Threads", "thread"),
                         ["All threads", "shop", "worker", "worker"])
        self.row("Threads", "thread", "shop").find_element("css selector", ".name").click()
        thread = next(row for row in rows("threads", "shop.trc") if row["tid"] == 100)
        self.assertEqual(self.tile("CPU time")[1], f"{thread['self'][0]:,} samples")

    def test_event_switch(self):
        self.open("shop", "#view=functions")
        self.click("page-faults")
        self.check_functions(event=1)
        self.assertIn("event=page-faults", self.fragment())

    def test_keyboard_alone(self):
        self.open("shop")
        self.press("2", Keys.DOWN, Keys.DOWN, Keys.RIGHT)
        self.assertEqual(self.text("#inspector h2"), "parse")
        self.press(Keys.ENTER)
        self.assertEqual(self.frame(2, 0.02)["name"], "parse")
        self.press(Keys.BACKSPACE)
        self.assertEqual(self.frame(2, 0.02)["name"], "render")
        self.press("3", Keys.HOME, Keys.DOWN)
        second = self.column("Functions", "function")[1]
        self.assertEqual(self.text("#inspector h2"), second)
        self.press(Keys.ENTER)
        self.assertEqual(self.text("#view .toolbar strong"), second)
        self.type_over('[aria-label="To, in seconds"]', "2", Keys.ENTER)
        self.assertIn("time=0,2", self.fragment())
        self.one("#tab-flame").send_keys(Keys.LEFT)
        self.assertEqual(self.tile("CPU time")[1], "2,000 samples")
        self.press("?")
        self.assertTrue(self.one("#help").is_displayed())

    def test_fragment_restores_the_view(self):
        self.open("shop", "#view=functions&time=1,3&sort=-total")
        self.row("Functions", "function", "scan").click()
        self.press("e", "t", "/", "a")
        before = self.table("Functions"), self.text("#inspector"), self.text("#filters")
        theme = self.one("html").get_attribute("data-theme")
        self.open("shop", self.fragment())
        self.assertEqual(
            (self.table("Functions"), self.text("#inspector"), self.text("#filters")), before)
        self.assertEqual(self.one("html").get_attribute("data-theme"), theme)

    def test_a_fragment_that_does_not_fit_is_ignored(self):
        self.open("shop", "#view=x&fn=99999&zoom=1.x&time=9,z&event=no&thread=-4&rank=7&sort=%ff")
        self.assertEqual(self.tile("CPU time")[1], "4,000 samples")

    def test_theme_follows_the_system(self):
        backgrounds = set()
        for scheme in "dark", "light":
            self.browser.prefer_scheme(scheme)
            self.open("shop")
            self.assertEqual(self.one("html").get_attribute("data-theme"), scheme)
            backgrounds.add(self.one("body").value_of_css_property("background-color"))
        self.assertEqual(len(backgrounds), 2)
