"""Exit status 0 means that everything ran."""
import unittest
from xml.etree import ElementTree

from command_line import BENCHJIT, TOO_LARGE
from flawed import UNRULY, UnrulyTest
from synthetic import report, result


class LostWork(UnrulyTest):
    def test_what_this_machine_cant_run_fails_unless_that_is_allowed(self):
        self.assertTrue(self.report(TOO_LARGE, "3:1", status=1)["results"][0]["missing"])
        self.assertEqual(ElementTree.fromstring(self.benchjit("report", "report.json", "--format=junit").stdout).get("errors"), "1")
        self.benchjit("merge", "report.json", status=1)
        self.assertIn("warning: 1 result couldn't run", self.benchjit(TOO_LARGE, "3:1", "--allow-missing").stderr)

    @unittest.skipIf(b"__asan_init" in BENCHJIT.read_bytes(), "qemu can't run a sanitizer")
    def test_a_named_isa_that_the_cpu_lacks(self):
        for backend in ("jit", UNRULY):
            without_f16c = ["qemu-x86_64", "-cpu", "Haswell,-f16c", BENCHJIT, f"--backend={backend}", "--isa=avx,avx2", "3:1"]
            self.assertRegex(self.execute(*without_f16c, status=1).stdout, r"0:PASSED.*\n1:SKIPPED \(this CPU lacks avx2\)")
        self.execute(*without_f16c, "--allow-missing")

    def test_shards_must_agree_on_how_they_ran(self):
        self.report("--shard=1/2", "--isa=sse41", "1:1", "2:1", name="first")
        for other, status in [("--seed=1", 0), ("--mode=I", 1), ("--backend=ref", 1), ("--isa=sse41,avx", 1)]:
            self.report("--shard=2/2", "--isa=sse41", "--allow-missing", other, "1:1", "2:1", name="second")
            self.benchjit("merge", "first", "second", "-o", "whole", status=status)
            self.assertEqual(self.load("whole")["summary"]["complete"], status == 0)

    def test_a_shard_may_skip_everything_but_a_whole_run_may_not(self):
        for shard in "12":
            self.report(f"--backend={UNRULY}", f"--shard={shard}/2", "2:2", "3:3", name=shard)
        self.assertIn("every problem was skipped", self.benchjit("merge", "1", "2", status=2).stderr)

    def test_compare_fails_on_any_work_that_is_gone(self):
        old = self.save("old", report([result("a", 100), result("b", 100)]))
        kept = result("a", 100)
        for new in [report([kept]), report([kept, result("b", status="skipped")]), report([kept, result("b")]),
                    report([kept, result("b", 100)], complete=False)]:
            self.assertIn("Incomplete", self.benchjit("compare", old, self.save("new", new), status=1).stdout)
            self.benchjit("compare", old, "new", "--allow-missing")
        self.benchjit("compare", self.save("old", report([result("a")])), self.save("new", report([{**result("a"), "check": "executed"}])), status=1)

    def test_a_baseline_comparison_shows_failures(self):
        self.save("r", report([result("a", 100), result("a", 200, isa="avx"), result("b", status="failed")]))
        self.assertIn("4:1_nb", self.benchjit("compare", "r", "--baseline=isa=avx", status=1).stdout)

    def test_what_only_ran_or_was_only_generated_is_no_pass(self):
        for mode, word in [("R", "executed"), ("I", "initialized")]:
            text = self.benchjit("--json=r.json", f"--mode={mode}", "9:1").stdout
            self.assertRegex(text, rf"0:{word.upper()} \(\d+ ms\) __REPRO: --mode={mode} --prelu")
            self.assertEqual(self.load("r.json")["results"][0]["check"], word)
            for format_name, shown in [("html", f'"status":"{word}"'), ("markdown", f"| {word} |"), ("csv", f",{word},"),
                                       ("junit", f'<skipped message="only {word}"')]:
                self.assertIn(shown, self.benchjit("report", "r.json", f"--format={format_name}").stdout)

    def test_check_ref_impl_fails_a_reference_implementation(self):
        results = self.report("--check-ref-impl=true", "--backend=jit,ref", "9:1", status=1)["results"]
        self.assertEqual([each["status"] for each in results], ["passed", "failed"])

    def test_fail_fast_stops_at_the_first_failure(self):
        found = self.unruly("reads_wildly", "--fail-fast 2:2 3:1 4:1 5:1")
        self.assertEqual([each["status"] for each in found["results"]], ["skipped", "failed"])
        self.assertFalse(found["summary"]["complete"])
