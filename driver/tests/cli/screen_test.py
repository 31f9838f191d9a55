"""What a run prints for a person, and what it keeps for scripts."""
import csv
import re

from command_line import BENCHJIT, CommandTest, environment, run_at_terminal
from flawed import UNRULY


class Screen(CommandTest):
    def at_terminal(self, *arguments, **variables):
        return run_at_terminal([BENCHJIT, *arguments], **variables).stdout

    def test_the_first_run_fits_on_one_screen(self):
        lines = self.at_terminal("--isa=all", "--batch=smoke", NO_COLOR="1").splitlines()
        self.assertLessEqual(len(lines), 23)
        self.assertLessEqual(max(map(len, lines)), 120)
        self.assertRegex(lines[0], "passed +sse41")
        self.assertRegex(lines[1], r"prelu +\d+")

    def test_only_a_terminal_gets_colour_and_either_form_can_be_chosen(self):
        self.assertIn("\x1b[32m1 passed, 0 failed", self.at_terminal("1:1"))
        self.assertNotIn("\x1b", self.at_terminal("1:1", NO_COLOR="1"))
        for option in ("--display=lines", "-v1", "--mode=L"):
            self.assertIn("__REPRO", self.at_terminal(option, "1:1"))
        self.assertNotRegex(self.benchjit("1:1").stdout, "\x1b|passed,")
        self.assertNotRegex(self.benchjit("--display=summary", "1:1").stdout, "\x1b|__REPRO")

    def test_failures_come_first_and_skips_are_counted_by_reason(self):
        arguments = [f"--backend={UNRULY}", "--repeats-per-prb=12", "2:2", "9:1", "--sdt=s8", "3:1", "4:1"]
        crashing = {"env": environment(FLAW="reads_wildly"), "status": 1}
        text = self.benchjit("--display=summary", *arguments, **crashing).stdout
        self.assertRegex(text, r"\A(FAILED benchjit --prelu .* 9:1\n  crash: SIGSEGV.*\n){10}... and 2 more failures")
        self.assertRegex(text, r"24  forward f32 only\n +12  not this shape\n\n0 passed, 12 failed, 36 skipped\n\Z")
        piped = self.benchjit(*arguments, **crashing)
        self.assertRegex(piped.stdout, r"= Failed cases summary.*\n(\d+:FAILED .*\n){10}\(... 2 more cases ...\)\ntests:48 .*\n\Z")
        self.assertIn("skipped 24: forward f32 only", piped.stderr)
        self.assertNotIn("Failed cases", self.benchjit("--summary=no-failures", *arguments, **crashing).stdout)

    def test_timings_are_a_table_with_units_and_totals_weighted_by_calls(self):
        text = self.benchjit("--display=summary", "--json=r.json", "--mode=F", "--fix-times-per-prb=999", "--isa=sse41",
                             "--backend=ref,jit", '999:1_n"a*1000"', '99:1_n"b*10"').stdout
        self.assertRegex(text, r"median +interval +GB/s +x limit +speed +on\nprelu 999:1 \(a\*1000\)\n")
        self.assertRegex(text, r"[\d.]+ [nu]s +\+-[\d.]+% +[\d.]+ +[\d.]+ +[\d.]+x (faster|slower)  jit sse41\n")
        figure, unit = re.search(r"1010 calls of 2 problems take ([\d.]+) (\w+) on ref sse41", text).groups()
        first, _, second, _ = [each["timing"]["median_ns"] for each in self.load("r.json")["results"]]
        self.assertAlmostEqual(float(figure) * {"us": 1e3, "ms": 1e6}[unit] / (1000 * first + 10 * second), 1, delta=0.01)

    def test_too_few_samples_give_no_interval(self):
        once = ["--mode=F", "--fix-times-per-prb=1", "--json=r.json", "99:1"]
        self.assertRegex(self.benchjit("--display=summary", *once).stdout, r"[\d.]+ [mnu]s +unknown ")
        self.assertIn("(1 sample, too few for an interval)", self.benchjit("-v1", *once).stdout)
        [row] = csv.DictReader(self.benchjit("report", "r.json", "--format=csv").stdout.splitlines())
        self.assertEqual((row["ci95_low_ns"], row["ci95_high_ns"]), ("", ""))
        self.assertNotIn('"low":', self.benchjit("report", "r.json", "--format=html").stdout)
