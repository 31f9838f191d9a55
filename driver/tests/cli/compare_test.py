"""compare and merge."""
import json
import random
import shutil
import unittest

from command_line import BENCHJIT, CommandTest
from synthetic import report, result


class Compare(CommandTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)

    def side(self, name, runs=1, noise=0.005, drift=1, changes=None):
        """Fifty problems. `drift` hits the limit too, and `changes` only the kernels named."""
        def one_run():
            for problem in range(50):
                limit = 500 * (problem + 1) * drift
                yield result(problem, 2 * limit * (changes or {}).get(problem, 1) * self.random.lognormvariate(0, noise), limit)
        self.benchjit("merge", *[self.save(f"{name}-{run}.json", report(one_run())) for run in range(runs)], "-o", name)
        return name

    def compare(self, *arguments, status=0):
        return json.loads(self.benchjit("compare", *arguments, "--json", status=status).stdout)

    def verdicts(self, *arguments, status=0):
        return [row["verdict"] for row in self.compare(*arguments, status=status)["results"]]

    def test_each_verdict(self):
        old, new = self.side("old", 10), self.side("new", 10, changes={0: 1.1, 1: 0.8, 2: 1.04})
        self.assertEqual(self.verdicts(old, new, status=1), ["slower", "faster", "inconclusive"] + ["same"] * 47)
        slower = self.compare(old, new, status=1)["results"][0]
        self.assertLess(slower["interval"][0], 1.1)
        self.assertGreater(slower["interval"][1], 1.1)
        self.assertEqual(self.verdicts(old, new, "--threshold=15%")[0], "same")
        self.assertIn("fraction or a percentage", self.benchjit("compare", old, new, "--threshold=0.05", status=2).stderr)

    def test_drift_that_hits_the_limit_too_is_no_regression(self):
        self.assertNotIn("slower", self.verdicts(self.side("old"), self.side("new", drift=1.3)))

    def test_a_limit_that_moves_alone_is_no_regression(self):
        self.assertNotIn("slower", self.verdicts(self.side("old"), self.side("new", drift=0.5, changes=dict.fromkeys(range(50), 2))))

    def test_a_slowdown_of_everything_is_found(self):
        new = self.side("new", changes=dict.fromkeys(range(50), 1.3))
        self.assertEqual(set(self.verdicts(self.side("old"), new, status=1)), {"slower"})

    def test_a_slowdown_too_small_to_see_in_one_problem_shows_in_the_mean(self):
        found = self.compare(self.side("old", noise=0.03), self.side("new", noise=0.03, changes=dict.fromkeys(range(50), 1.1)), status=1)
        self.assertEqual((found["summary"]["slower"], found["geometric_means"][0]["verdict"]), (0, "slower"))

    def test_noise_is_inconclusive_until_runs_are_repeated(self):
        text = self.benchjit("compare", self.side("old", noise=0.05), self.side("new", noise=0.05, changes={7: 1.15})).stdout
        self.assertIn("Undecided: 0 slower, 0 faster, 50 inconclusive", text)
        self.assertIn("benchjit merge", text)
        verdicts = self.verdicts(self.side("old", 30, noise=0.05), self.side("new", 30, noise=0.05, changes={7: 1.15}), status=1)
        self.assertEqual([problem for problem, verdict in enumerate(verdicts) if verdict == "slower"], [7])

    def test_new_failures_missing_problems_and_other_hosts(self):
        old = self.save("old", report([result("a"), result("b"), result("c", status="failed"), result("d")]))
        new = [result("a", status="failed"), result("c", status="failed"), result("d", status="skipped")]
        found = self.compare(old, self.save("new", report(new, cpu="Another")), status=1)
        self.assertEqual(found["newly_failing"], ["a avx2 jit 1"])
        self.assertEqual(found["missing"], ["b avx2 jit 1", "d avx2 jit 1"])
        self.assertIn("hosts differ", found["warnings"][0])
        self.compare("new", "new")
        self.assertIn("no result in common", self.benchjit("compare", old, self.save("z", report([result("z")])), status=2).stderr)

    def test_a_pass_under_a_weaker_check_is_neither_a_fix_nor_the_same(self):
        def saved(name, **fields):
            return self.save(name, report([{**result("a"), **fields}]))

        for old, new in [({}, {"check": "loose"}), ({}, {"check": "after-timing"}), ({}, {"isa_audited": False}),
                         ({"check": "ulp:2"}, {"check": "ulp:3"}), ({"check": "nonfinite"}, {"check": "subnormals"}),
                         ({"status": "failed"}, {"check": "signed-zero"})]:
            found = self.compare(saved("old", **old), saved("new", **new), status=1)
            self.assertEqual(([row["new_check"] for row in found["less_checked"]], found["fixed"]),
                             ([new.get("check", "")], []))
            self.assertRegex(self.benchjit("compare", "old", "new", "--allow-missing").stdout, "(?m)^Weaker check: ")
        for old, new in [("loose", "loose"), ("loose,ulp:3", "ulp:2")]:
            found = self.compare(saved("old", check=old), saved("new", check=new))
            self.assertEqual(found["summary"]["conclusion"], "no regression")

    def test_one_sample_shows_only_a_gross_change(self):
        def saved(name, ns):
            made = result("a", ns, limit=50)
            made["timing"].update(samples_ns=[ns], ci95_ns=[ns, ns])
            return self.save(name, report([made]))

        self.assertEqual(self.verdicts(saved("old", 100), saved("new", 130)), ["inconclusive"])
        self.assertEqual(self.verdicts("old", saved("new", 500), status=1), ["slower"])

    def test_geometric_means_are_by_group(self):
        old = self.save("old", report([result("a", 100, 50), result("b", 100, 50), result("a", 100, 50, isa="avx")]))
        new = self.save("new", report([result("a", 25, 50), result("b", 100, 50), result("a", 100, 50, isa="avx")]))
        means = {row["group"]: row["ratio"] for row in self.compare(old, new)["geometric_means"]}
        self.assertEqual((means["avx2"], means["avx"]), (0.5, 1))
        self.assertAlmostEqual(means["f32:f32"], 0.25 ** (1 / 3), places=5)

    def test_speed_ups_over_a_baseline(self):
        self.save("r", report([result("a", 400, isa="sse41"), result("a", 100, isa="avx"), result("a", 200),
                               result("a", 800, isa="avx2_vnni", backend="onednn")]))
        by_isa = self.compare("r", "--baseline=isa=sse41")
        self.assertEqual([row["speedup"] for row in by_isa["results"]], [4, 2])
        self.assertEqual([(row["id"], row["baseline_id"]) for row in by_isa["newer_isa_slower"]], [("a avx2 jit 1", "a avx jit 1")])
        self.assertEqual([row["speedup"] for row in self.compare("r", "--baseline=backend=onednn")["results"]], [2, 8, 4])
        self.assertIn("did you mean sse41?", self.benchjit("compare", "r", "--baseline=isa=sse4", status=2).stderr)

    def test_a_baseline_may_be_an_option_and_ratios_point_as_between_reports(self):
        def typed(name, ns, sdt):
            made = result(name, ns)
            return {**made, "id": f"{name} {sdt}", "problem": {**made["problem"], "sdt": sdt}}

        self.save("r", report(typed(n, ns, sdt) for n in range(10) for ns, sdt in [(100, "f32:f32"), (50, "bf16:f32")]))
        [mean] = self.compare("r", "--baseline=sdt=f32")["geometric_means"]
        self.assertEqual((mean["value"], mean["ratio"], mean["verdict"]), ("bf16:f32", 0.5, "faster"))
        self.assertTrue(0.45 < mean["interval"][0] < 0.5 < mean["interval"][1] < 0.55)
        self.assertRegex(self.benchjit("compare", "r", "--baseline=sdt=f32").stdout, "time / baseline.*\nfaster +0.500 ")
        self.assertIn("did you mean sdt?", self.benchjit("compare", "r", "--baseline=std=f32", status=2).stderr)

    def test_one_process_cant_show_that_a_copy_is_a_tenth_slower(self):
        self.save("r", report([result("a", 100), result("a", 111, backend="copy")]))
        self.assertEqual(self.verdicts("r", "--baseline=backend=jit"), ["inconclusive"])


class Merge(CommandTest):
    @unittest.skipUnless(shutil.which("parallel"), "GNU parallel isn't installed")
    def test_shards_run_through_gnu_parallel_make_one_whole_run(self):
        arguments = ["--isa=sse41,native", "--batch=smoke", "--prelu", "1:1", "1:1"]
        self.execute("parallel", "--will-cite", "--quote", BENCHJIT, "--shard={}/3", "--json=shard-{}.json", *arguments, ":::", *"123")
        self.benchjit("merge", "shard-1.json", "shard-2.json", "shard-3.json", "-o", "merged.json")
        merged, whole = self.load("merged.json"), self.report(*arguments)
        self.assertEqual(*[sorted((r["id"], r["status"]) for r in each["results"]) for each in (merged, whole)])
        self.assertEqual(merged["summary"], whole["summary"])

    def test_a_missing_or_interrupted_shard_is_named(self):
        for shard in "123":
            self.report(f"--shard={shard}/3", "1:1", "2:1", name=shard)
        self.assertIn("Missing shard 2/3", self.benchjit("merge", "1", "3", "-o", "part", status=1).stderr)
        self.assertFalse(self.load("part")["summary"]["complete"])
        self.assertEqual(self.benchjit("merge", "part", "2", "-o", "whole").stderr, "")
        self.assertTrue(self.load("whole")["summary"]["complete"])
        self.save("2", {**self.load("2"), "summary": {"complete": False}})
        self.assertIn("2 is from a run that was interrupted", self.benchjit("merge", "1", "2", "3", status=1).stderr)
        self.assertIn("interrupted", self.benchjit("merge", "1", "2", "3", "--allow-missing").stderr)

    def test_repeated_runs_pool_their_timings_and_keep_the_worst_status(self):
        for name, ns, status in [("a", 100, "passed"), ("b", 130, "failed"), ("c", 110, "passed")]:
            self.save(name, report([result("timed", ns), result("flaky", status=status)]))
        timed, flaky = json.loads(self.benchjit("merge", "a", "b", "c", "a", status=1).stdout)["results"]
        self.assertEqual(flaky["status"], "failed")
        self.assertEqual([run["median_ns"] for run in timed["timing"]["runs"]], [100, 130, 110])
        self.assertEqual((timed["timing"]["median_ns"], len(timed["timing"]["samples_ns"])), (110, 9))
        # Student's t for two degrees of freedom is 4.303, and the logarithms' standard error is 0.0767.
        self.assertAlmostEqual(timed["timing"]["ci95_ns"][1], 153.0, delta=0.2)

    def test_a_failed_result_is_named_and_nothing_excuses_it(self):
        self.save("r", report([result("a"), result("b", status="failed")]))
        text = self.benchjit("merge", "r", "--allow-missing", "-o", "whole", status=1).stderr
        self.assertRegex(text, r"FAILED .*4:1_nb\n.*1 failed result")
        self.assertEqual(self.load("whole")["summary"]["failed"], 1)

    def test_a_report_passes_through_whole(self):
        original = self.report("--mode=F", "--fix-times-per-prb=99", "--seed=18446744073709551615", "9:1", self.wrong_plugin(), "99:1", status=1)
        self.assertEqual(json.loads(self.benchjit("merge", "report.json", status=1).stdout), original)

    def test_a_damaged_or_newer_report_says_so(self):
        good = json.dumps(report([result("a", 5)]))
        for text, cause in [(good[:-9], "damaged"), ("", "damaged"), ("[" * 100000, "damaged"), ("[1]", "isn't a benchjit report"),
                            (good.replace('"passed"', "3"), "in result 1, status must be a string"),
                            (good.replace('"median_ns": 5', '"median_ns": -5'), "median_ns must be"),
                            (json.dumps(report([result("a"), result("a")])), "two results have the id"),
                            ('{"results": [{"new": 1}], "schema": 2}', "from a newer benchjit")]:
            (self.folder / "bad.json").write_text(text)
            self.assertRegex(self.benchjit("merge", "bad.json", status=2).stderr, f"bad.json .*{cause}")


class MergedChecks(CommandTest):
    def test_the_weaker_check_stands_in_either_order(self):
        self.save("full", report([result("a")]))
        self.save("relaxed", report([{**result("a"), "check": "ulp:9"}]))
        for order in (("full", "relaxed"), ("relaxed", "full")):
            self.benchjit("merge", *order, "-o", "merged")
            self.assertEqual(self.load("merged")["results"][0]["check"], "ulp:9")
