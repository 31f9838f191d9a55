"""Times, bytes and thread counts are what they are said to be."""

from command_line import CommandTest, environment
from synthetic import report, result


class Numbers(CommandTest):
    def test_a_cold_time_is_never_taken_for_a_warm_one(self):
        timing = ["--mode=F", "--fix-times-per-prb=9", "--isa=sse41"]
        warm, cold = self.report(*timing, "40000:1", "--cold-cache=all+tlb:1M", "40000:1")["results"]
        self.assertEqual((warm["id"], cold["id"]), ("prelu isa=sse41 40000:1", "prelu isa=sse41 cold-cache=all+tlb:1M 40000:1"))
        self.assertEqual(self.report(*cold["repro"].split(), name="again.json")["results"][0]["id"], cold["id"])

    def test_a_time_that_nothing_made_cold_has_a_warm_id(self):
        timing = ["--mode=F", "--fix-times-per-prb=9", "--cold-cache=wei"]
        said = self.benchjit("--json=r.json", *timing, "9:1", "--eltwise", "9", "--attr-post-ops=mul:f32:common", "9").stderr
        self.assertIn("timed warm", said)
        for found, is_cold in zip(self.load("r.json")["results"], (True, False, True), strict=True):
            self.assertEqual(["cold-cache" in found[field] for field in ("id", "repro", "problem")], [is_cold] * 3)

    def test_means_cover_only_the_problems_that_all_share(self):
        self.save("r", report([result("a", 100), result("b", 10000), result("a", 166, backend="x"), result("b", status="skipped", backend="x")]))
        self.assertRegex(self.benchjit("report", "r", "--format=markdown").stdout, r"`x avx2` \| 1 \| 166 ns .* 1.66x slower")

    def test_threads_are_those_granted(self):
        found = self.report("--threads=1,2", "9:1", "--threads=", "8:1", env=environment(OMP_THREAD_LIMIT="1"))
        self.assertEqual([each["threads"] for each in found["results"]], [1, 1])
        self.assertIn("grants 1 of the 2 threads", found["notes"][-1])

    def test_bytes_leave_out_padding(self):
        timing = self.report("--mode=F", "--fix-times-per-prb=9", "--stag=aBx16b", "2x3x5:1x3")["results"][0]["timing"]
        self.assertEqual((timing["input_bytes"], timing["output_bytes"]), (4 * 33, 4 * 30))

    def test_the_timing_line_has_benchdnns_fields(self):
        text = self.benchjit("--mode=P", "--fix-times-per-prb=9", "--ctx-exe=1", "--perf-template=%prb%,%idx%,%ctx-exe%,%-clocks%,%freq%,%-time%", "99:1").stdout
        [(_, index, context, clocks, hertz, ms)] = [line.split(",") for line in text.splitlines() if line.startswith("--mode=P --prelu")]
        self.assertEqual((index, context), ("1", "1:auto:auto"))
        self.assertTrue(1e8 < float(hertz) < 1e10)
        self.assertAlmostEqual(float(clocks) / float(hertz) * 1e3 / float(ms), 1, places=3)
