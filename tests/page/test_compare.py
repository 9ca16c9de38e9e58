"""The page of a comparison says what the command line says."""
from browser import PageTest, make_page, report, run


class Compare(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("shop_trace", "old")
        run("shop_trace", "new", "slow=1")

    def compare(self, *arguments):
        make_page("compared", *arguments)
        self.open("compared", "#view=compare")
        expected = [row for row in report(*arguments)["rows"] if row["self"][0] or row["delta"][0]]
        self.assertEqual(
            [row["function"] for row in self.table("Changes") if row["significant"] != "no"],
            [row["function"] or f"[unnamed code in {row['module']}]"
             for row in expected if row["significant"]])
        return expected

    def test_differential_flame_graph(self):
        expected = self.compare("new.trc", "--base", "old.trc")
        shown = self.table("Changes")
        self.assertEqual(self.text(".verdict"), "Total 4.00 s → 4.67 s, +16.7%, significant")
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

    def test_runs_that_differ_by_noise_have_no_colour(self):
        run("shop_trace", "again", "seed=7")
        self.compare("again.trc", "--base", "old.trc")
        self.assertRegex(self.text(".verdict"), "within noise$")
        self.assertNotEqual({row["change"] for row in self.table("Changes")}, {"0 s"})
        self.assertEqual(self.coloured_pixels(), 0)
        self.click("Inverted")
        self.assertEqual(self.coloured_pixels(), 0)

    def test_a_base_without_stacks_compares_self_costs(self):
        run("shop_trace", "unstacked", "flat=1", "seed=7")
        self.compare("old.trc", "--base", "unstacked.trc")
        self.assertIn("The base has no call stacks", self.text("#view .note"))
        self.assertEqual(self.coloured_pixels(), 0)

    def test_a_function_that_is_gone_says_so(self):
        run("shop_trace", "tiny", "samples=1")
        self.compare("tiny.trc", "--base", "old.trc")
        self.double_click(self.row("Changes", "function", "parse"))
        self.assertIn("Only the base has samples", self.one(".panes").text)

    def test_means_and_sums_are_labelled(self):
        run("shop_trace", "second", "slow=1", "seed=7")
        self.compare("new.trc", "second.trc", "--base", "old.trc")
        self.assertIn("New mean", self.text("[aria-label=Changes] .head"))
        self.assertIn("→ 4.67 s", self.text(".verdict"))
        self.click("Functions")
        self.assertIn("The 2 new runs are added up", self.text("#view .note"))

    def test_unnamed_code_is_one_row_for_each_module(self):
        expected = self.compare("new.trc", "--base", "old.trc")
        shown = self.table("Changes")
        self.assertEqual(len(shown), len(expected))
        self.assertIn("[unnamed code in libpaint.so]", [row["function"] for row in shown])
