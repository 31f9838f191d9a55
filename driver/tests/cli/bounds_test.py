"""Each bound, and each fault that other libraries have had, against a plugin with that flaw and our own CI files."""
import os
import re

from command_line import BUILD, SOURCE, CommandTest

PLUGIN = f"--backend={BUILD}/driver/tests/flawed_operations.so"
DRIVERS = ("eltwise", "binary", "reorder", "reduction", "softmax", "lnorm")

# The driver, the flaw with any amount, and what the problems that show it have in their repro lines.
CAUGHT = [
    ("eltwise", "has_a_short_polynomial", "eltwise --alg=exp "),
    ("eltwise", "loses_nan", "eltwise --alg=exp "),
    ("eltwise", "loses_nan", "eltwise --alg=relu "),
    ("eltwise", "clamps_high", "eltwise --alg=exp "),
    ("eltwise", "clamps_low", "eltwise --alg=exp "),
    ("eltwise", "cancels_in_the_tail", "eltwise --alg=gelu_erf"),
    ("eltwise", "has_no_limit", "eltwise --alg=gelu_erf"),
    ("eltwise", "is_off_by_ulps=1", "eltwise --alg=relu "),
    ("eltwise", "is_off_by_ulps=2", "eltwise --alg=exp "),
    ("eltwise", "is_off_by_ulps=5", "eltwise --alg=logistic "),
    ("eltwise", "is_off_by_ulps=9", "BWD_D --alg=exp "),
    ("eltwise", "misses_a_bf16", "eltwise --dt=bf16 --alg=exp "),
    ("binary", "loses_nan", "alg=max"),
    ("binary", "divides_by_a_reciprocal", "alg=div"),
    ("binary", "loses_the_sign_of_zero", "alg=sub"),
    ("binary", "flushes", "alg=mul"),
    ("binary", "truncates", "alg=mul"),
    ("binary", "wraps_at_16_bits", "70001"),
    ("reorder", "rounds_ties_away", "sdt=f32 --ddt=bf16"),
    ("reorder", "saturates_early", "sdt=f32 --ddt=s32"),
    ("reorder", "quiets_nan", "sdt=f32 --ddt=f32"),
    ("reorder", "is_off_by_ulps=1", "sum"),
    ("reduction", "starts_the_maximum_at_zero", "alg=max"),
    ("reduction", "starts_the_maximum_at_a_finite_number=-3.4028234e38", "alg=max"),
    ("reduction", "loses_nan", "alg=max"),
    ("reduction", "loses_nan", "reduction [0-9]"),
    ("reduction", "drops_a_term", "140003"),
    ("reduction", "skips_a_factor=66", "alg=mul"),
    ("reduction", "is_off_by_a_share=1.6e-5", "reduction [0-9]"),
    ("softmax", "starts_the_maximum_at_zero", "softmax [0-9]"),
    ("softmax", "starts_the_maximum_at_a_finite_number=-1e9", "softmax [0-9]"),
    ("softmax", "takes_no_maximum", "softmax [0-9]"),
    ("softmax", "clamps_masked_entries", "softmax [0-9]"),
    ("softmax", "gives_nan_for_a_masked_row", "INF_AS_ZERO"),
    ("softmax", "loses_nan", "softmax [0-9]"),
    ("softmax", "is_off_by_a_share=8e-6", "softmax [0-9]"),
    ("softmax", "is_off_by_a_share=8e-6", "softmax --alg=LOGSOFTMAX"),
    ("softmax", "is_off_by_a_share=3e-5", "BWD_D"),
    ("softmax", "drops_a_term", "BWD_D 1x100003"),
    ("lnorm", "cancels_in_the_variance", "FWD_I"),
    ("lnorm", "rounds_the_mean", "FWD_I"),
    ("lnorm", "blurs_a_constant_row", "FWD_I"),
    ("lnorm", "adds_eps_to_the_root", "FWD_I"),
    ("lnorm", "loses_nan", "lnorm --eps"),
    ("lnorm", "saves_a_sample_variance", "lnorm --eps"),
    ("lnorm", "is_off_by_a_share=2e-5", "FWD_I"),
    ("lnorm", "is_off_by_a_share=3e-5", "BWD_D "),
]

# Errors just within each bound.
ALLOWED = [
    ("eltwise", "is_off_by_ulps=-1", "eltwise --alg=exp "),
    ("eltwise", "is_off_by_ulps=-3", "eltwise --alg=logistic "),
    ("eltwise", "is_off_by_ulps=-7", "BWD_D --alg=exp "),
    ("eltwise", "truncates", "eltwise --dt=bf16 --alg=exp "),
    ("eltwise", "flushes", "eltwise --alg=exp "),
    ("reorder", "fuses", "sum"),
    ("reduction", "is_off_by_a_share=1.4e-5", "reduction [0-9]"),
    ("softmax", "is_off_by_a_share=7e-6", "softmax [0-9]"),
    ("softmax", "is_off_by_a_share=7e-6", "softmax --alg=LOGSOFTMAX"),
    ("lnorm", "is_off_by_a_share=1.4e-5", "FWD_I"),
]

# The flaw, a problem that shows it, and the one allowance that covers it.
EXCUSED = [
    ("loses_the_sign_of_zero", "sub", "signed-zero"),
    ("flushes", "mul", "subnormals"),
    ("ignores_nonfinite", "mul", "nonfinite"),
    ("is_off_by_ulps=3", "mul", "ulp:3"),
]


class BoundTest(CommandTest):
    def flawed(self, flaw, *arguments, status=1):
        name, _, amount = flaw.partition("=")
        return self.benchjit(PLUGIN, *arguments, status=status, env={**os.environ, "FLAW": name, "AMOUNT": amount})

    def check_each(self, cases, status):
        for driver, flaw, match in cases:
            with self.subTest(driver=driver, flaw=flaw, match=match):
                self.flawed(flaw, f"--{driver}", f"--match={match}", f"--batch={driver}/{driver}_ci", status=status)


class Bounds(BoundTest):
    def test_without_a_flaw_the_plugin_passes(self):
        self.check_each([(driver, "", "") for driver in DRIVERS], 0)

    def test_each_flaw_is_caught(self):
        self.check_each(CAUGHT, 1)

    def test_an_error_within_its_bound_passes(self):
        self.check_each(ALLOWED, 0)

    def test_the_deciding_element_is_put_in_every_place(self):
        for place in (0, 15, 16, 63, 64, 66):
            self.check_each([("reduction", f"skips_a_place_in_the_maximum={place}", "alg=max 71x67"),
                             ("reduction", f"skips_a_place_in_the_sum={place}", "reduction 71x67"),
                             ("softmax", f"skips_a_place_in_the_maximum={place}", "softmax 71x67"),
                             ("softmax", f"skips_a_place_in_the_sum={place}", "softmax 71x67")], 1)

    def test_ci_holds_each_drivers_file(self):
        def listed(*arguments):
            return {line.partition("__REPRO: ")[2] for line in self.benchjit("--mode=L", *arguments).stdout.splitlines()}

        everything = listed("--batch=ci")
        for driver in DRIVERS:
            self.assertLess(listed(f"--{driver}", f"--batch={driver}/{driver}_ci"), everything)


class Allowances(BoundTest):
    def test_each_is_named_and_covers_its_own_flaw_alone(self):
        for flaw, algorithm, allowance in EXCUSED:
            problem = ["--binary", f"--alg={algorithm}", "3x701:3x701"]
            with self.subTest(flaw=flaw):
                self.assertIn(f"passes with --allow={allowance.replace('ulp:3', 'ulp:8')}\n", self.flawed(flaw, *problem).stdout)
                self.flawed(flaw, f"--allow={allowance}", *problem, status=0)
                others = [other.replace("ulp:3", "ulp:2") for _, _, other in EXCUSED if other != allowance or "ulp" in other]
                self.flawed(flaw, f"--allow={','.join(others)}", *problem)

    def test_an_input_that_isnt_finite_excuses_its_whole_row_and_no_other(self):
        self.flawed("loses_nan", "--allow=nonfinite", "--softmax", "23x21", status=0)
        self.flawed("loses_nan", "--allow=nonfinite", "--reduction", "--alg=max", "23x21:23x1", status=0)
        self.flawed("starts_the_maximum_at_zero", "--allow=nonfinite", "--softmax", "23x21")

    def test_a_loose_check_has_no_ulp_to_spare_for_a_comparison(self):
        problem = ["--check=loose", "--binary", "--alg=gt", "--ddt=s32", "3x701:3x701"]
        self.flawed("", *problem, status=0)
        self.flawed("compares_backwards", *problem)

    def test_a_gross_error_has_no_allowance_suggested(self):
        self.assertNotIn("--allow", self.flawed("wraps_at_16_bits", "--binary", "--alg=sub", "70001:70001").stdout)


class Timing(BoundTest):
    def test_values_dont_drift_under_calls_in_place(self):
        problem = ["--mode=F", "--eltwise", "--alg=exp", "--inplace=true", "1000"]
        self.flawed("aborts_on_drift", "--check=loose", *problem, status=0)
        # The full check's wild values show that the flaw does abort.
        self.assertIn("SIGABRT", self.flawed("aborts_on_drift", *problem).stdout)


class Messages(BoundTest):
    def test_an_element_that_was_never_written_is_called_that(self):
        self.assertIn("never written", self.flawed("drops_the_last_element", "--reorder", "12").stdout)

    def test_a_mismatch_gives_its_error_and_the_range_allowed(self):
        text = self.flawed("is_off_by_ulps=5", "--eltwise", "--alg=exp", "100").stdout
        self.assertRegex(text, r"\(5 ulp\); from src=\S+ least_allowed=\S+ most_allowed=\S+")


class Manual(CommandTest):
    def test_each_plugin_on_the_page_passes_what_it_takes_of_ci(self):
        examples = re.findall(r"```c\n(.*?)```", (SOURCE / "docs/plugins.md").read_text(), re.S)
        self.assertEqual(len(examples), 3)
        for source, driver in zip(examples, ("prelu", "lnorm", "matmul")):
            self.execute("cc", "-O2", "-shared", "-fPIC", f"-I{SOURCE}/driver/plugins", "-xc", "-", "-o", "mine.so", "-lm", input=source)
            self.benchjit("--backend=./mine.so", f"--{driver}", f"--batch={driver}/{driver}_ci")

    def test_a_plugin_without_the_flag_sees_only_what_it_was_written_for(self):
        results = self.report(f"--backend={BUILD}/example.so", "3:1", "--sdt=f8_e4m3", "3:1", "--eltwise", "3")["results"]
        self.assertEqual(["BENCHJIT_EVERY_DRIVER" in result.get("reason", "") for result in results], [False, True, True])


class PreluPlugins(CommandTest):
    """Changes to the example, which takes f32 with one slope or one for each channel."""

    def changed_example(self, old, new):
        plugins = SOURCE / "driver/plugins"
        source = (plugins / "example.c").read_text()
        self.assertIn(old, source)
        self.execute("cc", "-O1", "-shared", "-fPIC", f"-I{plugins}", "-xc", "-", "-o", "changed.so", input=source.replace(old, new, 1))
        return "--backend=./changed.so"

    def assert_caught_by_ci(self, old, new):
        self.benchjit(self.changed_example(old, new), "--match=^--prelu [0-9]", "--batch=ci", status=1)

    def test_a_last_element_dropped_at_any_count(self):
        for remainder in range(8):
            with self.subTest(remainder=remainder):
                self.assert_caught_by_ci("i < (row + 1) * size->pixels;",
                                         f"i < (row + 1) * size->pixels - (size->channels > 1 && size->pixels % 8 == {remainder});")

    def test_an_index_of_16_bits(self):
        self.assert_caught_by_ci("slope * x[i]", "slope * x[size->channels > 1 ? i - (i - row * size->pixels) / 65536 * 65536 : i]")
        self.assert_caught_by_ci("w[row % size->channels]", "w[(unsigned short)(row % size->channels)]")

    def test_one_slope_is_above_one_on_every_seed(self):
        backend = self.changed_example("x[i] > 0 ? x[i] : slope * x[i]", "x[i] > 0 || slope > 1 ? x[i] : slope * x[i]")
        for check in ("exact", "loose"):
            seeds = [word for seed in range(20) for word in (f"--seed={seed}", "5000:1")]
            self.assertEqual(self.report(backend, f"--check={check}", *seeds, status=1)["summary"]["failed"], 20)
