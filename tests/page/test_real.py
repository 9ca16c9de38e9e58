"""Pages of real programs. tests/e2e/html.bats records them into the folder PAGE_PROFILES."""
import base64
import os
import pathlib
import re
import zlib

from selenium.webdriver.common.keys import Keys

from browser import PageTest, make_page, number, percent, report, rows


def recorded(name):
    return str(pathlib.Path(os.environ["PAGE_PROFILES"], name))


def page_data(name):
    text = pathlib.Path(f"{name}.html").read_text()
    return zlib.decompress(base64.b64decode(re.search('id="profile-data"[^>]*>([^<]*)', text)[1]))


def share(text):
    return float(text.strip("<%") or 0)


class RealCode(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_page("real", recorded("real.trc"))
        cls.whole = report(recorded("real.trc"))["events"][0]["samples"]

    def test_function_to_source_and_assembly(self):
        self.open("real", "#view=functions")
        self.double_click(self.row("Functions", "function", "blend"))
        text = pathlib.Path(os.environ["PROGRAMS"], "page_workload.c").read_text().splitlines()
        source = [row for row in self.table("Source") if row["line"]]
        self.assertEqual([row["text"] for row in source],
                         [text[int(row["line"]) - 1] for row in source])
        lines = [row for row in rows("lines", recorded("real.trc")) if row["function"] == "blend"]
        self.assertEqual({int(row["line"]): row["self"] for row in source if row["self"]},
                         {row["line"]: percent(row["self"][0], self.whole)
                          for row in lines if row["self"][0]})

        listing = {row["address"]: row
                   for row in rows("asm", recorded("real.trc"), "--function", "blend")}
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
        self.press("s")
        self.assertIn("As inlined in blend", self.one(".panes").text)
        self.assertTrue(any("mix(" in text for text in self.column("Source", "text")))

    def test_loops(self):
        self.open("real", "#view=loops")
        expected = [row for row in rows("loops", recorded("real.trc"))
                    if row["function"] == "blend"]
        self.assertEqual(sorted(row["depth"] for row in expected), [1, 2])
        self.assertEqual(
            [(number(row["samples"]), row["total"])
             for row in self.table("Loops") if row["function"] == "blend"],
            [(row["self"][0], percent(row["total"][0], self.whole)) for row in expected])
        self.assertIn("blend", [name.text for name in self.all(".name.nested")])
        self.click("Self")
        at = self.column("Loops", "function").index("blend")
        self.assertEqual([number(text) for text in self.column("Loops", "samples")[at:at + 2]],
                         [row["self"][0] for row in expected])
        self.row("Loops", "function", "blend").click()
        self.settle()
        self.assertEqual([int(row["line"]) for row in self.table("Source") if row["selected"]],
                         [min(row["line"] for row in expected)])

    def test_source_steps_into_inlined_code_and_back(self):
        self.open("real", "#view=functions")
        self.double_click(self.row("Functions", "function", "blend"))
        source = self.table("Source")
        at = [row["text"] for row in source].index("mix")
        self.assertIn("mix(sum", source[at - 1]["text"])
        self.row("Source", "text", "mix").click()
        self.assertEqual(self.text("#view .toolbar strong"), "mix")
        self.back()
        self.assertEqual(self.text("#view .toolbar strong"), "blend")


class Copies(PageTest):
    """Of tests/programs/page_copies.cpp."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_page("copies", recorded("copies.trc"))

    def marked(self):
        return [row for row in self.table("Assembly") if "marked" in row["class"]]

    def check_each_loop_opens_itself(self, name, *arguments):
        loops = [row for row in rows("loops", *arguments) if row["self"][0] > 5]
        self.assertGreaterEqual(len(loops), 2)
        for loop in loops:
            self.open(name, "#view=loops")
            self.row("Loops", "samples", f"{loop['self'][0]:,}").click()
            self.settle()
            addresses = [int(row["address"], 16) for row in self.marked()]
            self.assertIn(int(loop["header"], 16), addresses)
            self.assertLess(max(addresses), int(loop["end"], 16))

    def test_a_loop_opens_its_own_copy(self):
        self.check_each_loop_opens_itself("copies", recorded("copies.trc"))

    def test_a_loop_without_lines_opens_at_its_address(self):
        make_page("lineless", recorded("lineless.trc"))
        self.check_each_loop_opens_itself("lineless", recorded("lineless.trc"))

    def test_copies_can_be_switched(self):
        self.open("copies", "#view=functions&search=digest")
        self.double_click(self.all("#view .rows .row")[0])
        self.assertEqual([option.text.split(" ", 1)[1] for option in self.all(".copies option")],
                         ["in save", "on its own"])
        hot = sum(share(row["self"]) for row in self.table("Assembly"))
        self.one("[aria-label=Copy]").send_keys(Keys.DOWN)
        self.assertLess(sum(share(row["self"]) for row in self.table("Assembly")), hot / 1.5)

    def test_long_lines_scroll(self):
        self.open("copies", "#view=functions&search=save")
        self.double_click(self.all("#view .rows .row")[0])
        pane = "[aria-label=Source]"
        self.assertGreater(self.measure(pane, "scrollWidth"), self.measure(pane, "clientWidth"))
        for cell in self.browser.execute_script(
                "return [...document.querySelectorAll(arguments[0])]"
                ".map((cell) => [cell.scrollWidth, cell.clientWidth])", f"{pane} [data-id=text]"):
            self.assertLessEqual(*cell)

    def test_own_code_agrees_with_the_option(self):
        self.open("copies", "#view=functions&names=full")
        self.assertIn("libc.so.6", self.column("Functions", "module"))
        self.click("Own code")
        self.assertEqual(
            {row["function"]: number(row["samples"]) for row in self.table("Functions")
             if row["module"] == "copies" and row["samples"] != "0"},
            {row["function"]: row["self"][0]
             for row in rows("functions", recorded("copies.trc"), "--own-code")
             if row["module"] == "copies" and row["self"][0]})

    def test_a_deep_zoom_is_in_sight_after_back(self):
        self.open("copies", "#view=flame")
        self.browser.execute_script("document.querySelector('.flame').scrollTop = 400")
        self.at_frame(10, 0.3).click().perform()
        zoomed = self.measure(".flame", "scrollTop")
        self.assertGreater(zoomed, 400)
        self.click("Modules")
        self.click("Flame graph")
        self.assertEqual(self.measure(".flame", "scrollTop"), zoomed)
        self.click("Reset zoom")
        self.back()
        self.assertEqual(self.measure(".flame", "scrollTop"), zoomed)

    def test_names_are_short_until_asked(self):
        self.open("copies", "#view=functions&search=digest")
        function = next(row for row in rows("functions", recorded("copies.trc"))
                        if "digest" in (row["function"] or ""))
        self.assertEqual(self.column("Functions", "function"), ["files::Hasher<...>::digest"])
        self.click("Full names")
        self.assertEqual(self.column("Functions", "function"), [function["function"]])


class Processes(PageTest):
    def test_ranks_blame_the_one_that_works(self):
        make_page("mpi", recorded("mpi"))
        self.open("mpi", "#view=ranks")
        self.assertRegex(self.tile("Slowest")[1], "^rank 1 ")
        self.one("#search").send_keys("MPI_Barrier")
        self.assertEqual(self.column("Spread over ranks", "heaviest"), ["0"])

    def test_processes_have_arguments_parent_and_exit(self):
        make_page("family", recorded("family.trc"))
        self.open("family")
        self.assertRegex(" ".join(self.tile("CPU used")), r"s [\d.]+% of it sampled$")
        self.click("Processes")
        expected = [row for row in rows("processes", recorded("family.trc"))
                    if row["command"] == "copies"]
        self.assertEqual(
            {(row["arguments"], row["parent"], row["exit"])
             for row in self.table("Processes") if row["process"] == "copies"},
            {(words, str(expected[0]["parent"]), status)
             for words, status in (("20 first", "0"), ("40 second", "0"))})
        self.double_click(self.row("Processes", "arguments", "20 first"))
        self.click("Summary")
        first = next(row for row in expected if "first" in row["arguments"])
        self.assertRegex(self.tile("CPU time")[1], f"^{first['self'][0]} samples")
        self.assertTrue(self.all('[data-tile="CPU used, whole run"]'))

    def test_a_process_that_is_left_out_keeps_its_arguments(self):
        first = next(row for row in rows("processes", recorded("family.trc"))
                     if row["command"] == "copies" and "first" in row["arguments"])
        make_page("first", recorded("family.trc"), "-P", str(first["pid"]))
        data = page_data("first")
        self.assertIn(b'"./copies 20 first"', data)
        self.assertNotIn(b'"./copies 40 second"', data)


class Waits(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        make_page("waits", recorded("waits.trc"))

    def test_running_and_waiting_have_their_own_colours(self):
        self.open("waits", "#view=flame")
        events = {event["name"]: event["weight"]
                  for event in report(recorded("waits.trc"))["events"]}
        self.assertEqual(self.frame(0, 0.5)["Waiting"], percent(events["wait"], events["wall"]))
        running, waiting = self.frame_colour(1, 0.02), self.frame_colour(1, 0.45)
        self.assertGreater(running[0], running[2])
        self.assertLess(waiting[0], waiting[2])

    def test_the_timeline_shows_each_state(self):
        self.open("waits", "#view=flame")
        painted = self.browser.execute_script("""
            const canvas = document.querySelectorAll('#timeline canvas')[1];
            const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width,
                canvas.height);
            const colours = new Set();
            for (let i = 0; i < data.length; i += 4)
                colours.add(`rgb(${data.slice(i, i + 3).join(', ')})`);
            return [...document.querySelectorAll('#timeline .legend i')]
                .filter((dot) => colours.has(getComputedStyle(dot).backgroundColor))
                .map((dot) => dot.parentElement.textContent);""")
        self.assertLessEqual({"Running", "Lock", "Pipe, socket or poll", "Sleep or other"},
                             set(painted))
