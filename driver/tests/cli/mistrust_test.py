"""A result of which the reference could judge little is no pass."""
from command_line import CommandTest

NOTHING_JUDGED = ["--lnorm", "--eps=0", "64x1"]


class Mistrust(CommandTest):
    def test_no_element_judged(self):
        for options in ([], ["--isa=all"], ["--backend=ref"], ["--check=loose"], ["--mode=F"], ["--mode=F", "--check-first=false"]):
            found = self.report(*options, *NOTHING_JUDGED)
            self.assertEqual(found["summary"]["passed"], 0)
            for result in found["results"]:
                self.assertEqual(result["status"], "mistrusted")
                self.assertIn("none of the 64 values of dst", result["reason"])

    def test_the_lines_and_the_summary_say_so(self):
        lines = self.benchjit(*NOTHING_JUDGED).stdout
        self.assertRegex(lines, r"0:MISTRUSTED \(the reference can judge none")
        self.assertIn("passed:0 skipped:0 mistrusted:1", lines)
        self.assertIn("1 mistrusted", self.benchjit("--display=summary", *NOTHING_JUDGED).stdout)

    def test_products_that_underflow_in_any_type(self):
        for result_type in ("f32", "bf16", "f16", "s32", "s8", "u8", "f8_e5m2", "f8_e4m3"):
            problem = ["--reduction", "--alg=mul", f"--ddt={result_type}", "--attr-scales=src:common:0.25"]
            long, short = self.report(*problem, "4x1000:4x1", "4x10:4x1")["results"]
            self.assertEqual((long["status"], short["status"]), ("mistrusted", "passed"), result_type)

    def test_under_half_is_too_few_and_padding_doesnt_count(self):
        # Few channels' scales are near enough to 1 for a product of 1,000 of them.
        problem = ["--reduction", "--alg=mul", "--attr-scales=src:per_dim_1", "--stag=aBx16b"]
        for shape, judged in (("1x300x1000:1x300x1", r"only \d+ of the 300"), ("2x1x1000000:2x1x1", "none of the 2")):
            [result] = self.report(*problem, shape)["results"]
            self.assertRegex(result.get("reason", ""), judged)

    def test_an_empty_tensor_has_nothing_to_get_wrong(self):
        self.assertEqual(self.report("--lnorm", "0x4")["summary"]["passed"], 1)
