"""Pages of other shapes of profile: jobs, odd ones and hostile ones."""
import pathlib
import select
import socket

from selenium.webdriver.common.keys import Keys

from browser import LAPTOP, PageTest, make_page, number, percent, rows, run

GOLDEN = pathlib.Path(__file__).resolve().parents[1] / "golden"


class Profiles(PageTest):
    def test_ranks_name_the_slow_one(self):
        self.open_shop("job", "ranks=8", "samples=1000", fragment="#view=ranks")
        self.assertEqual(self.tile("Slowest"), ["2.00 s", "rank 2 on card0"])
        self.assertEqual(self.tile("Mean"), ["1.13 s", "8 ranks"])
        self.click("Self")
        spread = next(row["ranks"] for row in rows("functions", "job.trc")
                      if row["function"] == "draw")
        shown = next(row for row in self.table("Spread over ranks") if row["function"] == "draw")
        self.assertEqual([shown["min"], shown["max"], shown["heaviest"]],
                         [f"{spread['min']} ms", f"{spread['max']} ms", str(spread["max_rank"])])
        self.row("Spread over ranks", "function", "draw").click()
        self.assertEqual(self.tile("Slowest")[0], shown["max"])
        self.point_at(self.actions(), ".lane-chart canvas", 0.36, 100).click().perform()
        self.click("Summary")
        self.assertEqual(self.text(".chip"), "rank 2")
        self.assertEqual(self.tile("CPU time")[1], "2,000 samples")

    def test_the_heap_is_drawn_beside_the_resident_size(self):
        make_page("heap", str(GOLDEN / "kinds/heap.trc"))
        self.open("heap")
        self.assertEqual(self.text(".memory span.heap"), "heap 82.6 MiB")
        self.assertRegex(self.text(".memory span.resident"), r"resident \d\d\.\d MiB")
        self.point_at(self.actions(), ".memory svg", 0.9, 50).perform()
        self.assertRegex(self.text(".memory span.heap"), r"heap [34]\d\.\d MiB")
        self.visit_every_view()

    def test_advice_leads_to_the_source(self):
        make_page("nbody", str(GOLDEN / "loops/arm64-nbody-O3.trc"))
        self.open("nbody")
        self.assertIn("A scalar floating-point loop", self.text(".summary"))
        self.click("advance (nbody.c:31)")
        self.assertIn("source", self.browser.current_url)

    def test_runs_have_a_chart_and_each_function_s_shares(self):
        run("synthesize", "days", "ranks=5", "spacing=86400")
        make_page("days", "days")
        self.open("days", "#view=runs")
        self.assertEqual(len(self.all(".lane-chart canvas")), 1)
        first = self.column("Shares over runs", "function")[0]
        self.row("Shares over runs", "function", first).click()
        self.assertIn("as a share of each run", self.text(".spread .status"))

    def test_ranks_say_that_one_is_missing(self):
        run("shop_trace", "gap", "ranks=4", "samples=100", "lacks=3")
        make_page("gap", "gap.trc")
        self.open("gap", "#view=ranks")
        self.assertRegex(self.one(".spread .note").text, "^Rank 3 is missing, of a job of 4")

    def test_the_timeline_counts_the_threads_out_of_sight(self):
        self.open_shop("eleven", "threads=11")
        short = self.measure("#timeline", "offsetHeight")
        self.click("8 more threads")
        self.assertGreater(self.measure("#timeline", "offsetHeight"), short + 100)

    def test_a_warning_is_whole_at_any_size(self):
        run("shop_trace", "bare")
        pathlib.Path("bare.syms").unlink()
        make_page("bare", "bare.trc")
        self.open("bare")
        self.addCleanup(self.browser.set_window_size, *LAPTOP)
        for size in LAPTOP, (1024, 600):
            self.browser.set_window_size(*size)
            self.assertIn("gensyms -t bare.trc", self.one(".warnings").text)
            for part in ".warnings", ".tiles", ".leads", ".cards":
                self.assertLessEqual(self.measure(part, "scrollHeight"),
                                     self.measure(part, "offsetHeight"))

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
        self.assertEqual(set(self.column("Spread over ranks", "heaviest")), {"2"})
        self.visit_every_view()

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
        self.open_shop("hostile", "hostile=1", "ranks=3", fragment="#view=functions&names=full")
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
        server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(server.close)
        added = ('<script>window.ran = 1</script>'
                 f'<img src="http://127.0.0.1:{server.getsockname()[1]}/dot.png">'
                 '<script src="data:text/javascript,window.ran = 2"></script>')
        pathlib.Path("edited.html").write_text(text.replace("</body>", f"{added}</body>"))
        self.open("edited")
        self.assertIsNone(self.browser.execute_script("return window.ran"))
        refusals = self.browser.take_errors()
        self.assertGreaterEqual(len(refusals), 2, refusals)
        self.assertEqual(select.select([server], [], [], 0)[0], [])
        for refusal in refusals:
            self.assertRegex(refusal, "Content.Security.Policy")
