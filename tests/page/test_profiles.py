"""Pages of other shapes of profile: jobs, comparisons, real code, odd ones and hostile ones."""
import os
import pathlib

from selenium.webdriver.common.keys import Keys

from browser import PageTest, make_page, number, percent, report, rows, run


class Profiles(PageTest):
    def open_shop(self, name, *settings, fragment=""):
        run("shop_trace", name, *settings)
        make_page(name, f"{name}.trc")
        self.open(name, fragment)

    def visit_every_view(self, check=lambda: None):
        for tab in self.all("[role=tab]"):
            tab.click()
            self.settle()
            self.assertNotRegex(self.one("body").text, r"NaN|undefined|Infinity")
            check()

    def test_ranks_name_the_slow_one(self):
        self.open_shop("job", "ranks=8", "samples=1000", fragment="#view=ranks")
        self.assertEqual(self.tile("Slowest"), ["2.00 s", "rank 2 on card0"])
        self.assertEqual(self.tile("Mean"), ["1.13 s", "8 ranks"])
        spread = next(row["ranks"] for row in rows("functions", "job.trc")
                      if row["function"] == "draw")
        shown = next(row for row in self.table("Spread over ranks") if row["function"] == "draw")
        self.assertEqual([shown["min"], shown["max"], shown["slowest-rank"]],
                         [f"{spread['min']} ms", f"{spread['max']} ms", str(spread["max_rank"])])
        self.row("Spread over ranks", "function", "draw").click()
        self.assertEqual(self.tile("Slowest")[0], shown["max"])
        self.point_at(self.actions(), ".rank-chart canvas", 0.34, 100).click().perform()
        self.click("Summary")
        self.assertEqual(self.text(".chip"), "rank 2")
        self.assertEqual(self.tile("CPU time")[1], "2,000 samples")

    def test_a_merged_trace_has_ranks_and_no_timeline(self):
        run("shop_trace", "parts", "ranks=4", "samples=500")
        run("tprof", "parts.trc", "--format", "trc", "-o", "merged.trc")
        make_page("merged", "merged.trc", "parts.syms")
        self.open("merged", "#view=ranks&time=1,2")
        self.assertEqual(self.all("#timeline, .chip"), [])
        self.assertEqual(self.tile("Slowest"), ["1.00 s", "rank 2 on card0"])
        self.visit_every_view()

    def test_ten_thousand_ranks(self):
        self.open_shop("many", "ranks=10000", "samples=10", "threads=1", fragment="#view=ranks")
        self.assertEqual(self.tile("Slowest"), ["20.0 ms", "rank 2 on card0"])
        self.assertEqual(self.tile("Mean")[1], "10,000 ranks")
        self.assertEqual(self.one("[aria-label=Threads]").get_attribute("aria-rowcount"), "10002")
        self.assertLess(len(self.all("canvas")), 30)

    def test_a_job_too_large_for_threads_keeps_its_ranks(self):
        self.open_shop("huge", "ranks=1000", "samples=1500", "threads=100")
        self.assertEqual(self.tile("CPU time")[1], "1,501,500 samples")
        self.assertIn("times and threads", self.text(".warnings"))
        self.click("Ranks")
        self.assertEqual(self.tile("Slowest"), ["3.00 s", "rank 2 on card0"])
        self.assertEqual(self.column("Spread over ranks", "slowest-rank"), ["2"] * 7)
        self.visit_every_view()

    def test_differential_flame_graph(self):
        run("shop_trace", "old")
        run("shop_trace", "new", "slow=1")
        make_page("compared", "new.trc", "--base", "old.trc")
        self.open("compared", "#view=compare")
        expected = report("new.trc", "--base", "old.trc")["rows"]
        shown = self.table("Changes")
        self.assertEqual([row["function"] for row in shown if row["significant"] == "grew"],
                         [row["function"] for row in expected if row["significant"]])
        self.assertEqual((shown[0]["function"], shown[0]["change"]),
                         ("sort_items", f"+{expected[0]['delta'][0]} ms"))
        self.assertEqual(self.frame(2, 0.1),
                         {"name": "render", "Change": "+667 ms", "Base": "2.00 s", "New": "2.67 s"})
        red, _, blue = self.frame_colour(2, 0.3)
        self.assertGreater(red, blue + 60)
        red, _, blue = self.frame_colour(2, 0.8)
        self.assertLess(abs(red - blue), 30)
        self.assertEqual(self.frame(2, 0.54)["name"], "render")
        self.click("Base widths")
        self.assertEqual(self.frame(2, 0.54)["name"], "parse")

    def test_uneven_periods_weigh_the_shares(self):
        self.open_shop("uneven", "uneven=1", fragment="#view=functions")
        count = next(row["self"][0] for row in rows("functions", "uneven.trc")
                     if row["function"] == "draw")
        draw = self.table("Functions")[0]
        self.assertEqual((number(draw["samples"]), draw["self"]),
                         (count, percent(2 * count, 4000 + count)))

    def test_a_flat_profile_says_how_to_get_stacks(self):
        self.open_shop("flat", "flat=1", fragment="#view=flame")
        self.assertIn("tcollect -g", self.text("#view .status"))
        self.assertEqual(self.frame(0, 0.5)["Samples"], "4,000")
        self.visit_every_view()

    def test_an_empty_profile(self):
        self.open_shop("empty", "samples=0")
        self.assertEqual(self.tile("CPU time"), ["0 s", "0 samples"])
        self.visit_every_view()

    def test_a_page_that_was_cut_short_says_so(self):
        self.open_shop("whole")
        text = pathlib.Path("whole.html").read_text()
        pathlib.Path("cut.html").write_text(text[:text.index('id="code-data"') - 500])
        self.open("cut")
        self.assertIn("cut short", self.one("#notice").text)

    def test_hostile_names_stay_text(self):
        self.open_shop("hostile", "hostile=1", "ranks=3", fragment="#view=functions")
        self.assertLessEqual({
            "</script><img src=x onerror=\"document.title='owned'\">",
            "=cmd()|' /C calc'!A0",
            r"esc\x1b[31m\x09tab;semi\x0afn=(9) line",
            r"bad\xff\xfeutf8 café",
            '<!--<script>"\\',
        }, set(self.column("Functions", "function")))
        self.press("3", Keys.DOWN)

        def check():
            self.assertEqual(self.all("img, b, u, s, [onload], [onerror]"), [])
            # The import map, start.js, main.js and the two blocks of data.
            self.assertEqual(len(self.all("script")), 5)
            self.assertEqual(self.browser.title, r"./shop '</title><h1>\x0a' – tprof")

        self.visit_every_view(check)
        self.click("Source")
        self.assertRegex(self.column("Source", "text")[0], r"^</script><img src=x>\S+ \d+$")

    def test_the_policy_refuses_other_scripts_and_the_network(self):
        self.open_shop("plain")
        text = pathlib.Path("plain.html").read_text()
        added = ('<script>window.ran = 1</script><img src=dot.png>'
                 '<script src="data:text/javascript,window.ran = 2"></script>')
        pathlib.Path("edited.html").write_text(text.replace("</body>", f"{added}</body>"))
        self.open("edited")
        self.assertIsNone(self.browser.execute_script("return window.ran"))
        refusals = [entry["message"] for entry in self.browser.get_log("browser")]
        self.assertEqual(len([each for each in refusals if "Content Security Policy" in each]), 3)


class RealCode(PageTest):
    """Needs real.trc and real.syms, of tests/programs/page_workload.c."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_page("real", "real.trc")
        cls.whole = report("real.trc")["events"][0]["samples"]

    def test_function_to_source_and_assembly(self):
        self.open("real", "#view=functions")
        self.actions().double_click(self.row("Functions", "function", "blend")).perform()
        self.settle()
        text = pathlib.Path(os.environ["PROGRAMS"], "page_workload.c").read_text().splitlines()
        source = self.table("Source")
        self.assertEqual([row["text"] for row in source],
                         [text[int(row["line"]) - 1] for row in source])
        lines = [row for row in rows("lines", "real.trc") if row["function"] == "blend"]
        self.assertEqual({int(row["line"]): row["self"] for row in source if row["self"]},
                         {row["line"]: percent(row["self"][0], self.whole)
                          for row in lines if row["self"][0]})

        listing = {row["address"]: row for row in rows("asm", "real.trc", "--function", "blend")}
        assembly = self.table("Assembly")
        self.assertTrue(any(row["self"] for row in assembly))
        for row in assembly:
            expected = listing["0x" + row["address"].strip()]
            count = expected["self"][0]
            self.assertEqual((row["text"], row["self"]),
                             (expected["text"], percent(count, self.whole) if count else ""))

        line = max(lines, key=lambda row: row["self"][0])["line"]
        self.row("Source", "line", str(line)).click()
        marked = [row for row in self.table("Assembly") if "marked" in row["class"]]
        self.assertEqual({listing["0x" + row["address"].strip()]["outer_line"] for row in marked},
                         {line})
        self.assertIn(f"line={line}", self.fragment())

    def test_an_inlined_function_shows_the_code_it_became(self):
        self.open("real", "#view=functions")
        self.row("Functions", "function", "mix").click()
        self.click("Source and assembly")
        self.assertIn("As inlined in blend", self.one(".panes").text)
        self.assertTrue(any("mix(" in text for text in self.column("Source", "text")))

    def test_loops(self):
        self.open("real", "#view=loops")
        expected = [row for row in rows("loops", "real.trc") if row["function"] == "blend"]
        self.assertEqual(sorted(row["depth"] for row in expected), [1, 2])
        self.assertEqual(
            sorted((int(row["depth"]), number(row["samples"]), row["total"])
                   for row in self.table("Loops") if row["function"] == "blend"),
            sorted((row["depth"], row["self"][0], percent(row["total"][0], self.whole))
                   for row in expected))
        self.row("Loops", "function", "blend").click()
        self.settle()
        self.assertEqual([int(row["line"]) for row in self.table("Source") if row["selected"]],
                         [min(row["line"] for row in expected)])
