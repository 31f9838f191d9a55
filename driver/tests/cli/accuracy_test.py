"""A sweep's accuracy and a mismatch's numbers, in saved reports."""
import csv
import io
import json

from command_line import CommandTest
from synthetic import report, result, sweep


class Accuracy(CommandTest):
    def test_every_format_shows_it(self):
        self.save("r", report([sweep({0: 0.5, 1: 0.75}, ns=100)]))
        for format_name, shown in [("html", "worst error 0.75 ulp at 2.2"), ("junit", "worst error 0.75 ulp at 2.2; 0 of 16"),
                                   ("markdown", "| 0.75 | 2.2 | 0 | 16 |"), ("gbench", '"max_ulp":0.75')]:
            self.assertIn(shown, self.benchjit("report", "r", f"--format={format_name}").stdout)
        [row] = csv.DictReader(io.StringIO(self.benchjit("report", "r", "--format=csv").stdout))
        self.assertEqual((row["max_ulp"], row["wrong"]), ("0.75", "0"))

    def test_shards_join_and_a_repeat_counts_once(self):
        parts = [self.save(str(n), report([sweep(errors)])) for n, errors in enumerate([{0: 0.5, 3: 9}, {1: 0.75, 2: 3}])]
        [whole] = json.loads(self.benchjit("merge", *parts, parts[0], status=1).stdout)["results"]
        accuracy = whole["accuracy"]
        self.assertEqual((accuracy["inputs"], accuracy["wrong"], accuracy["max_ulp"], whole["mismatches"]["count"]), (32, 2, 9, 2))
        self.assertEqual([part["exponent"] for part in accuracy["by_exponent"]], [0, 1, 2, 3])

    def test_merged_shards_find_what_one_run_does(self):
        problem = ["--eltwise", "--alg=exp", "--backend=libm.so.6:expm1f", "--signature=scalar", "all/1001"]
        [whole] = self.report(*problem, status=1)["results"]
        for shard in "12":
            self.report(f"--shard={shard}/2", *problem, name=shard, status=1)
        [merged] = json.loads(self.benchjit("merge", "1", "2", "1", "2", status=1).stdout)["results"]
        self.assertEqual((merged["reason"], merged["accuracy"]), (whole["reason"], whole["accuracy"]))

    def test_an_error_that_grows_past_its_bound_is_a_regression(self):
        for old, new, status in [(0.5, 1.9, 0), (3, 2.5, 0), (3, 4, 1), (0.5, 3, 1)]:
            files = [self.save(name, report([sweep({0: ulp})])) for name, ulp in [("old", old), ("new", new)]]
            self.assertEqual("Less accurate" in self.benchjit("compare", *files, status=status).stdout, status == 1)

    def test_numbers_are_as_short_as_their_type_allows(self):
        first = [{"tensor": "dst", "index": [0], "inputs": {"src": 0.10009765625, "weights": 0.10009765625}, "expected": 0.333984375,
                  "got": 0.3359375, "ulp": 1, "types": {"dst": "bf16", "src": "bf16", "weights": "f32"}},
                 {"tensor": "dst", "index": [1], "inputs": {}, "expected": 1.5, "got": 1.5e16, "never_written": True}]
        self.save("r", report([{**result("a", status="failed"), "mismatches": {"count": 2, "first": first, "covered_by": "ulp:1"}}]))
        self.assertIn("expected 0.334, got 0.336 (1 ulp); from src=0.1 weights=0.100097656\n"
                      "dst[1]: expected 1.5, but it was never written\n--allow=ulp:1 would let these through",
                      self.benchjit("report", "r", "--format=junit").stdout)
