"""The peers' products, and the figures that reports give of a product."""
import csv
import io
import json

from command_line import CommandTest, PeerTest

GROUPS = "--attr-scales=wei:per_ocic:f16:32x1"


class PeerProducts(PeerTest):
    def passing(self, name, *arguments):
        self.require(name)
        results = self.report(f"--backend={name}", "--matmul", *arguments)["results"]
        self.assertEqual([(result["repro"], result["reason"]) for result in results if result["status"] != "passed"], [])
        return results

    def test_onednn_takes_every_kind_of_argument(self):
        self.passing("onednn", "--wtag=any,abx", "--bia-dt=f32", "--bia_mask=4", "--attr-post-ops=sum+relu", "2x5x40:1x40x19",
                     "--reset", "--strides=50x1:1x44:21x1", "5x40:40x19",
                     "--reset", "--dt=u8:s8:f32", "--attr-scales=wei:per_oc", "--attr-zero-points=src:common:3", "5x40:40x19",
                     "--reset", "--dt=f32:s4:f32,f32:u8:f32", GROUPS, "--attr-zero-points=,wei:per_ocic:s8:32x1", "3x128:128x32")

    def test_onednn_packs_off_the_clock_only_when_it_may_and_can_be_made_cold(self):
        packed, plain = (result["timing"] for result in self.passing(
            "onednn", "--mode=F", "--cold-cache=wei", "--fix-times-per-prb=10", "--wtag=any,ba", "4x256:256x256"))
        self.assertGreater(packed["pack_ns"], 0)
        self.assertNotIn("packed_stayed_warm", packed)
        self.assertNotIn("pack_ns", plain)

    def test_onnxruntime_has_an_operator_for_each_dense_product(self):
        results = self.passing("onnxruntime", "--threads=2", "--wtag=any,ab,ba", "130x130:130x70", "--bia-dt=f32", "130x130:130x70",
                               "--bia-dt=", "--wtag=any", "2x3x40:1x40x9", "2x3x40:2x40x9", "--dt=u8:s8:s32", "1x1x40:1x40x9")
        self.assertEqual([result["impl"] for result in results],
                         ["MatMul", "MatMul", "FusedMatMul", "Gemm", "Gemm", "Gemm", "MatMul", "FusedMatMul", "MatMulInteger"])

    def test_onnxruntime_takes_quantized_weights_with_and_without_zero_points(self):
        for weights in ("s4", "u4", "s8", "u8"):
            self.passing("onnxruntime", "--threads=2", f"--dt=f32:{weights}:f32", GROUPS, "--bia-dt=f32", "--dynamic-quant=0,32",
                         f"--attr-zero-points=,wei:per_ocic:{weights}:32x1", "5x160:160x200")

    def test_onnxruntime_quantizes_the_source_only_in_the_blocks_that_are_allowed(self):
        results = self.passing("onnxruntime", "--dt=f32:s4:f32", "--attr-scales=wei:per_ocic:f32:64x1",
                               "--dynamic-quant=0,8,32,64,128", "1x256:256x24")
        self.assertEqual([result["impl"].removeprefix("MatMulNBits:level") for result in results], list("11441"))


class ProductFigures(CommandTest):
    def timed(self, *arguments, **options):
        return self.report("--matmul", "--mode=F", "--backend=ref", "--fix-times-per-prb=6", *arguments, **options)["results"]

    def test_every_format_has_the_operations_and_their_rate(self):
        operations = 2 * 3 * 5 * 7 * 64
        for name in ("a.json", "b.json"):
            self.timed("3x5x64:1x64x7", name=name)
        self.benchjit("merge", "a.json", "b.json", "-o", "merged.json")
        timing = self.load("merged.json")["results"][0]["timing"]
        self.assertEqual(timing["operations"], operations)
        self.assertAlmostEqual(timing["gflops"] * timing["median_ns"], operations, delta=1)
        shown = {form: self.benchjit("report", "merged.json", f"--format={form}").stdout for form in ("csv", "gbench", "markdown", "html")}
        for row in (*csv.DictReader(io.StringIO(shown["csv"])), *json.loads(shown["gbench"])["benchmarks"]):
            self.assertEqual((int(row["operations"]), float(row["gflops"])), (operations, timing["gflops"]))
        self.assertRegex(shown["markdown"], rf"(?s)operations \| GFLOP/s.*\| {operations} \|")
        self.assertRegex(shown["html"], rf'"operations": ?{operations}\b')

    def test_the_timing_line_and_the_screen_have_them_too(self):
        run = ("--mode=F", "--backend=ref", "--fix-times-per-prb=6")
        lines = self.benchjit(*run, "--perf-template=at %ops% %flops% %time%", "--matmul", "5x64:64x7").stdout.splitlines()
        operations, rate, ms = map(float, [line for line in lines if line.startswith("at ")][-1].split()[1:])
        self.assertEqual(operations, 2 * 5 * 64 * 7)
        self.assertAlmostEqual(rate * ms / 1000 / operations, 1, places=3)
        self.assertNotIn("GFLOP/s", self.benchjit(*run, "--display=summary", "9:1", "8:1").stdout)
        self.assertRegex(self.benchjit(*run, "--display=summary", "9:1", "--matmul", "5x64:64x7").stdout, r"GB/s +GFLOP/s +x limit")

    def test_a_large_products_limit_is_its_arithmetic_at_the_peak_for_its_types(self):
        floats, quantized, rounded = (result["timing"] for result in self.timed(
            "--threads=1", "256x256:256x256", "--dt=f32:s8:f32", "--dynamic-quant=0,32", "256x256:256x256"))
        # No core makes 64 f32 multiply-adds a cycle, or runs at 7 GHz. Moving these bytes is faster than that.
        self.assertGreater(floats["limit_ns"], floats["operations"] / (2 * 64 * 7))
        self.assertLess(floats["limit_ns"], floats["median_ns"])
        self.assertLess(rounded["limit_ns"], 0.8 * quantized["limit_ns"])
