"""Plugins, peers, timing and dumps of code."""
import json
import os

from command_line import BUILD, CommandTest, PeerTest
from flawed import FLAWED, FORWARD

EXAMPLE = f"--backend={BUILD}/example.so"


class Plugins(CommandTest):
    def test_the_example_is_exact_and_declines_with_its_reason(self):
        results = self.report(EXAMPLE, "--check=exact", "--dir=FWD_D,BWD_DW", "8x16x7:1x16x1", "9x5:1x1",
                              "--dir=", "--sdt=s8", "3:1")["results"]
        self.assertEqual([result["status"] for result in results], ["passed"] * 4 + ["skipped"])
        self.assertEqual((results[0]["impl"], results[4]["reason"]), ("example:scalar", "the example takes f32 in abx only"))

    def test_a_plugin_runs_at_one_isa_unless_it_asks_for_all(self):
        self.assertEqual(len(self.report(EXAMPLE, "--isa=all", FORWARD)["results"]), 1)
        report = self.report(FLAWED, "--isa=all", FORWARD)
        self.assertEqual([result["isa"] for result in report["results"]], report["host"]["isas"])

    def test_a_plugin_that_wont_load_says_why_before_anything_runs(self):
        (self.folder / "text.so").write_text("This is no library, though it is longer than the header of one. " * 2)
        self.execute("cc", "-shared", "-xc", "-", "-o", "other.so", input="int other;")
        future = {**os.environ, "FLAW": "is_from_the_future"}
        for backend, cause in (("--backend=text.so", "ELF"), ("--backend=other.so", "benchjit_get_plugin"),
                               (FLAWED, "version 99")):
            done = self.benchjit("3:1", backend, "3:1", status=2, env=future)
            self.assertIn(cause, done.stderr)
            self.assertNotIn("PASSED", done.stdout)

    def test_what_a_plugin_prints_stays_out_of_the_report(self):
        done = self.benchjit("--json=-", FLAWED, FORWARD, env={**os.environ, "FLAW": "prints"})
        self.assertEqual(json.loads(done.stdout)["summary"]["passed"], 1)
        self.assertIn("chatter", done.stderr)

    def test_impl_keeps_and_skips(self):
        for option, statuses in (("--impl=ref", ["skipped", "passed"]), ("--skip-impl=x,ref", ["passed", "skipped"])):
            results = self.report("--backend=jit,ref", option, "3:1")["results"]
            self.assertEqual([result["status"] for result in results], statuses)


class Peers(PeerTest):
    def peer(self, name, *arguments):
        self.require(name)
        return self.report(f"--backend={name}", *arguments)["results"]

    def test_onednn_passes_and_says_when_it_falls_back(self):
        results = self.peer("onednn", "--dir=FWD_D,BWD_DW", "--stag=abx,axb,aBx8b", "2x19x5x5:1x19x1x1", "2x19x5x5:2x1x5x1")
        self.assertEqual({result["status"] for result in results}, {"passed"})
        self.assertRegex(results[0]["impl"], "^jit")
        self.assertRegex(results[-1]["impl"], "^ref")

    def test_onednn_reports_the_isa_that_it_is_held_to(self):
        results = self.peer("onednn", "--isa=sse41", "3:1", "--isa=native", "3:1")
        self.assertEqual(results[0]["isa"], "sse41")
        self.assertEqual(results[1]["status"], "passed")

    def test_onednn_is_told_the_types_of_scales_and_zero_points(self):
        results = self.peer("onednn", "--reorder", "--ddt=s8", "--attr-scales=src:per_dim_1:bf16,src:per_dim_1:f16", "8x32",
                            "--attr-scales=", "--sdt=s8", "--ddt=f32", "--attr-zero-points=src:per_dim_1:s8,src:common:3:u8", "8x32")
        self.assertEqual([result["status"] for result in results], ["passed"] * 4)
        single = self.peer("onednn", "--reorder", "3", "--attr-scales=src:common:2:bf16", "3")[1]
        self.assertIn("reads four bytes of a single scale", single["reason"])

    def test_onednn_is_given_a_mask_as_it_was_written(self):
        self.require("onednn")
        done = self.benchjit("--backend=onednn", "--reorder", "--attr-scales=src:per_dim_1+dst:per_dim_1",
                             "--attr-post-ops=sum:0.5", "30x1", env={**os.environ, "ONEDNN_VERBOSE": "1"})
        self.assertRegex(done.stderr, r"attr-scales:\S*src0:2")
        self.assertIn("passed:1", done.stdout)

    def test_onnxruntime_has_an_operator_for_each_driver(self):
        results = self.peer("onnxruntime", "--threads=1,2", "--prelu", "2x19x5:1x19x1", "--eltwise", "--alg=tanh", "7x33",
                            "--binary", "--alg=mul", "6x19:1x19", "--reorder", "--dtag=ba", "6x19", "--reduction", "7x50:7x1",
                            "--softmax", "7x50", "--lnorm", "--dir=FWD_I", "--flags=CH", "7x50")
        self.assertEqual({result["status"] for result in results}, {"passed"})
        self.assertEqual([result["impl"] for result in results if result["threads"] == 1],
                         ["PRelu", "Tanh", "Mul", "Transpose", "ReduceSum", "Softmax", "LayerNormalization"])

    def test_onnxruntime_follows_onnx(self):
        results = self.peer("onnxruntime", "--check=exact", "--allow=onnx,nonfinite", "--reorder", "--ddt=u8",
                            "--attr-zero-points=dst:common:127", "--attr-scales=dst:common:0.5", "10000")
        self.assertEqual(results[0]["status"], "passed")

    def test_xnnpack_shares_the_rows_of_a_mean(self):
        results = self.peer("xnnpack", "--threads=1,2", "--reduction", "--alg=mean", "7x50:7x1", "1x9:1x1", "3x5x7:3x1x7")
        self.assertEqual([result["status"] for result in results], ["passed"] * 6)

    def test_xnnpack_has_its_f16_operators(self):
        results = self.peer("xnnpack", "--threads=2", "--binary", "--sdt=f16", "--ddt=f16", "--alg=add,mul", "6x19:1x19",
                            "--allow=ulp:3",  # It rounds to f16 after every step.
                            "--eltwise", "--dt=f16", "--alg=hardswish", "--alpha=0.16666667", "--beta=0.5", "6x19",
                            "--reduction", "--sdt=f16", "--ddt=f16", "--alg=mean", "3x2x19:3x1x19")
        if results[0].get("reason") == "XNNPACK has no implementation of it here":
            self.skipTest("XNNPACK has no f16 on this CPU")
        self.assertEqual([(result["impl"], result["status"]) for result in results], [
            (f"{name}_f16", "passed") for name in ("add_nd", "multiply_nd", "hardswish_nc", "global_average_pooling_nwc")])

    def test_xnnpack_takes_channels_last(self):
        results = self.peer("xnnpack", "--threads=1,2", "--stag=axb,abx", "2x19x5x5:1x19x1x1")
        self.assertEqual([result["status"] for result in results], ["passed", "passed", "skipped", "skipped"])


class Timing(CommandTest):
    def test_each_target_gets_consistent_figures_and_a_limit(self):
        results = self.report("--mode=F", "--backend=jit,ref", "--threads=1,2", "--dir=BWD_DW", "2x16x50:1x16x1")["results"]
        self.assertEqual(len(results), 4)
        for timing in (result["timing"] for result in results):
            low, high = timing["ci95_ns"]
            self.assertTrue(0 < timing["min_ns"] <= low <= timing["median_ns"] <= high)
            self.assertEqual(timing["min_ns"], min(timing["samples_ns"]))
            self.assertAlmostEqual(timing["gbps"] * timing["median_ns"], 4 * (3 * 1600 + 2 * 16), delta=1)
            self.assertTrue(timing["limit_ns"] > 0 and timing["create_ns"] > 0)

    def test_cold_in_place_and_empty_problems_are_timed(self):
        arguments = ["--mode=P", "--fix-times-per-prb=50", "--inplace=false,true", "--dir=FWD_D,BWD_DW"]
        for cold in ("wei", "all"):
            results = self.report(*arguments, f"--cold-cache={cold}", "2x160x50:1x160x1", "0x3:1x3")["results"]
            self.assertTrue(all(1 <= len(result["timing"]["samples_ns"]) <= 50 for result in results))


class GeneratedCode(CommandTest):
    def test_every_isa_is_generated_audited_and_dumped_on_any_cpu(self):
        isas = ["sse41", "avx", "avx2", "avx512_core", "avx512_core_vnni", "avx512_core_bf16"]
        report = self.report("--mode=I", f"--isa={','.join(isas)}", "--dump-code=new/code", "--sdt=bf16", FORWARD)
        self.assertEqual(report["summary"]["passed"], len(isas))
        dumps = {path.name.split(".")[1]: path.read_text() for path in (self.folder / "new/code").iterdir()}
        self.assertEqual(set(dumps), set(isas))
        self.assertRegex(dumps["sse41"], r"\bmulps xmm")
        self.assertIn("zmm", dumps["avx512_core"])

    def test_a_dump_that_cant_be_written_is_found_before_the_run(self):
        (self.folder / "file").touch()
        for option in ("--dump-code=file", "--dump-prefix=file/p"):
            self.assertIn("Not a directory", self.benchjit(option, "3:1", status=2).stderr)
