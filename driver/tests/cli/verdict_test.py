"""A failure of values says on which data it happens, and its hint tells a trade from a bug."""
import array
import subprocess
import unittest

from command_line import BENCHJIT, HAS_AVX, SOURCE
from flawed import PluginTest, seeds

LNORM = ["--lnorm", "--dir=FWD_I", "--eps=1e-5"]
GELU = ["--eltwise", "--alg=gelu_tanh"]
QUANTIZE = ["--reorder", "--ddt=u8", "--attr-zero-points=dst:common:127"]


class TwinTest(PluginTest):
    def backend(self, *macros):
        source = (SOURCE / "driver/tests/cli/twins.c").read_text()
        name = f"twin{len(list(self.folder.glob('*.so')))}.so"
        return "--backend=" + self.compile(name, source, *(f"-D{macro}" for macro in macros), "-lm")

    def failure(self, *arguments):
        [result] = self.report(*arguments, status=1)["results"]
        return result

    def wrong_data(self, result):
        return {each["data"] for each in result["errors"] if each["wrong"]}


class Twins(TwinTest):
    def hint_that_parts(self, twins, problem):
        """The sound kernel's hint, which holds on ten other seeds, and under which each twin fails on all of them."""
        sound = self.backend()
        hint = self.failure(sound, "--seed=99", *problem)["passes_with"]
        self.benchjit(sound, hint, *seeds(10, *problem))
        for twin in twins:
            self.assert_wrong_values(self.report(self.backend(twin), hint, *seeds(10, *problem), status=1)["results"])
        return hint

    def test_two_passes_for_a_variance_against_one(self):
        for shape in ("16x4096", "1x768", "3x17"):
            self.assertEqual(self.hint_that_parts(["ONE_PASS"], [*LNORM, shape]), "--allow=rounded-mean")

    def test_onnxs_order_against_truncation_and_ties_away(self):
        for shape in ("1000", "30000"):
            self.assertEqual(self.hint_that_parts(["ROUND=truncf", "ROUND=roundf"], [*QUANTIZE, shape]), "--allow=onnx")

    def test_a_sum_in_f32_against_nan_on_masked_rows(self):
        self.assertNotIn("nonfinite", self.hint_that_parts(["NAN_WHEN_MASKED"], ["--softmax", "4x30000"]))

    def test_a_textbook_gelu_against_one_that_overflows(self):
        for shape in ("40", "30000"):
            self.assertRegex(self.hint_that_parts(["OVERFLOWS"], [*GELU, shape]), r"^--allow=abs:\de-7,nonfinite$")


class Failures(TwinTest):
    def test_a_bug_is_traced_to_its_kind_of_data_and_gets_no_hint(self):
        arguments = [self.backend("ONE_PASS"), "--allow=rounded-mean", *LNORM, "64x4096"]
        result = self.failure(*arguments)
        self.assertIn("large mean", self.wrong_data(result))
        self.assertNotIn("ordinary", self.wrong_data(result))
        self.assertNotIn("passes_with", result)
        text = self.benchjit(*arguments, status=1).stdout
        for words in (r"wrong on rows with a large mean: [\d,]+ values", r"right on ordinary data \(worst error ",
                      "more than rounding or convention"):
            self.assertRegex(text, words)

    def test_masked_rows_are_named(self):
        result = self.failure(self.backend("NAN_WHEN_MASKED"), "--softmax", "32x100")
        self.assertEqual(self.wrong_data(result), {"masked"})
        self.assertNotIn("passes_with", result)

    def test_the_worst_errors_are_measured(self):
        [result] = self.flawed("is_off_by_ulps=5", "--eltwise", "--alg=exp", "10000")
        [ordinary] = [each for each in result["errors"] if each["data"] == "ordinary"]
        self.assertAlmostEqual(ordinary["max_ulp"], 5.5, delta=0.1)
        self.assertTrue(5 * 2**-24 < ordinary["max_rel"] < 6 * 2**-23)

    def test_a_hint_keeps_what_was_allowed_and_reaches_every_format(self):
        result = self.failure(self.backend(), "--allow=outside:-50:inf", *GELU, "1000")
        self.assertRegex(result["passes_with"], r"^--allow=abs:\de-7,outside:-50:inf$")
        for form in ("html", "markdown", "junit"):
            self.assertIn("passes with --allow=abs:", self.benchjit("report", "report.json", f"--format={form}").stdout)
        self.assertIn(result["passes_with"], self.benchjit("report", "report.json", "--format=csv").stdout)

    def test_a_sweeps_hint_covers_all_its_pieces(self):
        problem = [self.backend(), *GELU, "all/1009"]
        hint = self.failure(*problem)["passes_with"]
        self.assertRegex(hint, r"^--allow=abs:\de-7,nonfinite$")
        self.benchjit(hint, *problem)

    def test_loose_passes_what_the_full_check_passes(self):
        problem = [self.backend(), *seeds(4, "--softmax", "1x128256", "1x8000")]
        verdicts = {}
        for check in ("exact", "loose"):
            subprocess.run([BENCHJIT, f"--json={check}.json", f"--check={check}", *problem], cwd=self.folder, capture_output=True)
            verdicts[check] = {each["repro"].replace(f" --check={check}", "") for each in self.load(f"{check}.json")["results"]
                               if each["status"] == "passed"}
        self.assertTrue(verdicts["exact"])
        self.assertLessEqual(verdicts["exact"], verdicts["loose"])


class Doubts(TwinTest):
    def tanh(self, flaw, *options):
        source = f"""#include <math.h>
            #include <stddef.h>
            void f(const float* x, float* y, size_t n) {{ for (size_t i = 0; i < n; ++i) y[i] = tanh(x[i]); {flaw} }}"""
        return self.failure(f"--backend={self.compile('f.so', source, '-lm')}:f", *options, "--eltwise", "--alg=tanh", "1000")

    def test_a_fault_that_comes_and_goes_gets_no_hint_and_no_pass(self):
        for check in ("exact", "loose"):
            result = self.tanh("static int calls; if (calls++ == 0) for (size_t i = 0; i < n; ++i) y[i] += 0.004F;", f"--check={check}")
            self.assertTrue(result["mismatches"]["comes_and_goes"])
            self.assertNotIn("passes_with", result)

    def test_the_value_that_rules_a_hint_out_is_shown(self):
        result = self.tanh("for (size_t i = 0; i < n; ++i) y[i] *= 1.00001F; if ((size_t)y % 64 == 20) y[n - 1] = 77;")
        self.assertNotIn("passes_with", result)
        self.assertEqual(result["mismatches"]["beyond_hints"]["got"], 77)

    def test_what_is_only_excused_isnt_called_right(self):
        text = self.benchjit(self.backend("NAN_WHEN_MASKED"), "--allow=nonfinite", "--softmax", "4x30000", status=1).stdout
        self.assertIn("excused by its allowances on masked rows", text)

    @unittest.skipUnless(HAS_AVX, "this CPU can't show it")
    def test_a_loose_pass_by_way_of_the_full_check_is_still_audited(self):
        backend = "--backend=" + self.compile("avx.so", (SOURCE / "driver/tests/cli/twins.c").read_text(), "-mavx", "-lm")
        for result in self.report(backend, "--isa=sse41", "--check=loose", *seeds(8, "--softmax", "1x12000"), status=1)["results"]:
            self.assertEqual(result["status"], "failed")


class NewAllowances(TwinTest):
    def converted(self, values, *options):
        (self.folder / "in.1.bin").write_bytes(array.array("f", values).tobytes())
        self.benchjit("--backend=ref", "--buffer-prefix=in", "--dump-prefix=out", "--reorder", *options, str(len(values)))
        return list((self.folder / "out.17.bin").read_bytes())

    def test_onnx_rounds_before_it_adds_the_zero_point(self):
        self.assertEqual(self.converted([-127, 128, 0.5], "--allow=onnx", *QUANTIZE), [0, 255, 127])
        self.assertEqual(self.converted([-127, 128, 0.5], *QUANTIZE), [0, 255, 128])

    def test_onnx_rounds_to_f8_once_and_saturates(self):
        one_and_three_eighths, one_and_a_half, greatest, nan = 0x3B, 0x3C, 0x7E, 0x7F
        self.assertEqual(self.converted([1.4374614, 1e9], "--allow=onnx", "--ddt=f8_e4m3"), [one_and_three_eighths, greatest])
        self.assertEqual(self.converted([1.4374614, 1e9], "--ddt=f8_e4m3"), [one_and_a_half, nan])

    def test_our_own_kernels_still_pass_under_each(self):
        self.benchjit("--allow=onnx,rounded-mean", *QUANTIZE, "1000", "--reset", "--allow=onnx", "--ddt=f8_e5m2", "1000")

    def test_abs_and_rel_add_up_as_in_allclose(self):
        problem = ["--eltwise", "--alg=exp", "--check=loose", "1000"]
        for allowed, status in (("rel:1e-4", 0), ("rel:5e-5", 1), ("abs:1e-4", 1), ("abs:1e-9,rel:1e-4", 0)):
            self.flawed("is_off_by_ulps=800", f"--allow={allowed}", *problem, status=status)

    def test_outside_excuses_only_what_is_outside(self):
        overflowing = [self.backend("OVERFLOWS"), *GELU]
        self.benchjit("--allow=abs:4e-6,outside:-9:9", *overflowing, "10000")
        self.benchjit("--allow=abs:4e-6,outside:-9:20", *overflowing, "10000", status=1)

    def test_a_domain_that_leaves_little_to_judge_is_mistrusted(self):
        results = self.report("--allow=outside:0:inf", "--eltwise", "--alg=log", "1000", "--allow=outside:500:600", "1000")["results"]
        self.assertEqual([each["status"] for each in results], ["passed", "mistrusted"])

    def test_a_plugin_declares_any_of_them(self):
        [result] = self.report(self.backend('ALLOW="abs:1e-6,nonfinite"'), *GELU, "1000")["results"]
        self.assertEqual(result["check"], "abs:1e-6,nonfinite")
        done = self.benchjit(self.backend('ALLOW="abs:much"'), *GELU, "1000", status=2)
        self.assertRegex(done.stderr, "in its `allow`.*'much'")

    def test_bad_values_are_refused_with_their_cause(self):
        for text, cause in (("abs:-1", "A of abs"), ("rel:nan", "R of rel"), ("outside:3", "LO:HI"),
                            ("outside:3:1", "HI of outside"), ("outside:1:2,outside:5:6", "one range"), ("abs", "abs:A")):
            self.assertIn(cause, self.benchjit(f"--allow={text}", "3:1", status=2).stderr)


class Names(PluginTest):
    def test_usual_names_become_benchdnns(self):
        for name, spelling in (("silu", "--alg=swish --alpha=1"), ("sigmoid", "--alg=logistic"),
                               ("softplus", "--alg=soft_relu --alpha=1"), ("ReLU6", "--alg=clip --beta=6")):
            self.assertEqual(self.listed("--eltwise", f"--alg={name}", "9"), self.listed("--eltwise", *spelling.split(), "9"))

    def test_a_parameter_that_a_name_overrides_is_not_dropped_in_silence(self):
        self.assertIn("write --alg=swish", self.benchjit("--eltwise", "--alg=silu", "--alpha=2", "9").stderr)

    def test_gelu_asks_which(self):
        self.assertRegex(self.benchjit("--eltwise", "--alg=gelu", "9", status=2).stderr, "gelu_erf.*gelu_tanh|gelu_tanh.*gelu_erf")

    def test_swish_without_alpha_says_that_it_isnt_silu(self):
        self.assertIn("SiLU", self.benchjit("--eltwise", "--alg=swish", "9").stderr)
        self.assertNotIn("SiLU", self.benchjit("--eltwise", "--alg=silu", "9").stderr)
