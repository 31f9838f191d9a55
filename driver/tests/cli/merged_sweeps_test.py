"""What `merge` makes of a sweep whose shards fared differently."""
import itertools
import json

from command_line import CommandTest
from synthetic import report, result, sweep


class MergedSweeps(CommandTest):
    def shard(self, name, index, part):
        return self.save(name, {**report([part]), "shards": [{"index": index, "count": 2, "selection": "same"}]})

    def merged(self, *files, status):
        [whole] = json.loads(self.benchjit("merge", *files, status=status).stdout)["results"]
        return whole

    def test_the_usual_job_alone_in_its_shard_counts_once(self):
        usual = self.shard("usual", 1, {**result("all", status="failed"), "mismatches": {"count": 5, "compared": 100}})
        pieces = self.shard("pieces", 2, {**sweep({0: 9, 1: 9}), "mismatches": {"count": 2, "compared": 16}})
        for files in [*itertools.permutations([usual, pieces]), *set(itertools.permutations([usual, pieces] * 2))]:
            self.assertEqual(self.merged(*files, status=1)["reason"], "7 of 116 values are wrong", files)

    def test_a_part_that_could_not_run_is_not_hidden_by_another_part(self):
        lost = self.shard("lost", 1, {**result("all", status="skipped"), "reason": "this CPU lacks avx2", "missing": True})
        passed = self.shard("passed", 2, sweep({0: 1}))
        for files in itertools.permutations([lost, passed]):
            whole = self.merged(*files, status=1)
            self.assertEqual((whole["status"], whole["reason"], whole["missing"]), ("skipped", "this CPU lacks avx2", True))
        self.assertEqual(self.merged(lost, self.shard("failed", 2, sweep({0: 9})), status=1)["status"], "failed")

    def test_a_repeat_of_that_shard_makes_up_for_it(self):
        lost = self.shard("lost", 1, {**result("all", status="skipped"), "missing": True})
        again, other = self.shard("again", 1, sweep({1: 1})), self.shard("other", 2, sweep({0: 1}))
        whole = self.merged(lost, other, again, other, status=0)
        self.assertEqual((whole["status"], whole["accuracy"]["inputs"]), ("passed", 16))
