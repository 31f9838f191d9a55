"""The room that a kernel is given for its packed weights, and what the reports say of packing."""
import csv
import io

from flawed import PluginTest

WARM = "its packed weights couldn't be made cold"
KEEP = "*(float*)call->packed = SLOPE"
USE = "prelu(call, *(float*)call->packed, call->dst)"


class PackedWeights(PluginTest):
    def packing(self, set_weights=KEEP, run=USE, size=100, output="mine.so"):
        return self.prelu_plugin(f"""
            #include <stdio.h>
            #include <unistd.h>
            static float slope;
            static void set_weights(const benchjit_call* call) {{ if ((size_t)call->packed % 64) abort(); {set_weights}; }}
            static void run(const benchjit_call* call) {{ if ((size_t)call->packed % 64) abort(); {run}; }}
            #define KERNEL kernel->set_weights = set_weights, kernel->packed_bytes = {size}""", output=output)

    def test_each_kernel_keeps_its_own_while_they_take_turns(self):
        def marked(mark):
            return self.packing(f"{KEEP}; ((char*)call->packed)[99] = {mark}",
                                f"if (((char*)call->packed)[99] != {mark}) abort(); {USE}", output=f"{mark}.so")

        results = self.report(f"--backend={marked(1)},{marked(2)}", "--mode=F", "99:1")["results"]
        self.assertEqual([result["status"] for result in results], ["passed", "passed"])

    def test_it_is_guarded_and_a_call_may_only_read_it(self):
        for changes, detail in (({"set_weights": f"{KEEP}; ((char*)call->packed)[100] = 0"}, "wrote outside packed"),
                                ({"run": f"{USE}; (void)((volatile char*)call->packed)[128]", "size": 128}, "past the end of packed"),
                                ({"run": f"{USE}; ++((char*)call->packed)[50]"}, "changed the input packed"),
                                ({"run": f"{USE}; ++((char*)call->packed)[50]", "size": 1 << 20}, "packed")):
            with self.subTest(changes):
                [result] = self.report("--backend=" + self.packing(**changes), "99:1", status=1)["results"]
                self.assert_violation(result, "memory", detail)

    def test_packing_is_timed_apart(self):
        plugin = self.packing(f"{KEEP}; usleep(6000)")
        slow, ours = (result["timing"] for result in self.report(f"--backend={plugin},jit", "--mode=F", "99:1")["results"])
        self.assertGreater(slow["pack_ns"], 6e6)
        self.assertLess(slow["median_ns"], 1e6)
        self.assertNotIn("pack_ns", ours)

    def test_a_cold_call_gets_another_copy_than_the_last(self):
        plugin = self.packing(run=f'{USE}; printf("at %p\\n", call->packed); fflush(stdout)', size=1 << 20)
        for cold, least, most in (("none", 1, 4), ("wei", 40, 1000)):
            done = self.benchjit(f"--backend={plugin}", "--mode=P", "--fix-times-per-prb=50", f"--cold-cache={cold}",
                                 "--json=report.json", "99:1")
            places = {line for line in (done.stdout + done.stderr).splitlines() if line.startswith("at ")}
            self.assertTrue(least <= len(places) <= most, places)
            self.assertNotIn("packed_stayed_warm", self.load("report.json")["results"][0]["timing"])

    def test_every_format_says_when_the_packed_copy_stayed_warm(self):
        plugin = "--backend=" + self.packing("slope = SLOPE", "prelu(call, slope, call->dst)", size=0)
        self.assertNotIn(WARM, self.benchjit(plugin, "--mode=F", "99:1").stdout)
        for display in ("lines", "summary"):
            done = self.benchjit(plugin, "--mode=F", "--cold-cache=wei", f"--display={display}", f"--json={display}.json", "99:1")
            self.assertIn(WARM, done.stdout)
        self.benchjit("merge", "lines.json", "summary.json", "-o", "merged.json")
        self.assertTrue(self.load("merged.json")["results"][0]["timing"]["packed_stayed_warm"])
        for form in ("markdown", "junit", "gbench", "html"):
            self.assertRegex(self.benchjit("report", "merged.json", f"--format={form}").stdout, "packed weights couldn.{1,6}t be made cold")
        [row] = csv.DictReader(io.StringIO(self.benchjit("report", "merged.json", "--format=csv").stdout))
        self.assertEqual(row["packed_stayed_warm"], "true")
        self.assertGreater(float(row["pack_ns"]), 0)
