"""Plugins, peers, timing and dumps of code."""
import json
import os
import unittest

from checks_test import FLAWED, FORWARD
from command_line import BUILD, CommandTest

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


class PeerTest(CommandTest):
    def require(self, name):
        backends = json.loads(self.benchjit("info", "--json=-").stdout)["backends"]
        [state] = [backend for backend in backends if backend["name"] == name]
        if not state["found"]:
            raise unittest.SkipTest(state["reason"])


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
        isas = ["sse41", "avx", "avx2", "avx512_core", "avx512_core_bf16"]
        report = self.report("--mode=I", f"--isa={','.join(isas)}", "--dump-code=new/code", "--sdt=bf16", FORWARD)
        self.assertEqual(report["summary"]["passed"], 5)
        dumps = {path.name.split(".")[1]: path.read_text() for path in (self.folder / "new/code").iterdir()}
        self.assertEqual(set(dumps), set(isas))
        self.assertRegex(dumps["sse41"], r"\bmulps xmm")
        self.assertIn("zmm", dumps["avx512_core"])

    def test_a_dump_that_cant_be_written_is_found_before_the_run(self):
        (self.folder / "file").touch()
        for option in ("--dump-code=file", "--dump-prefix=file/p"):
            self.assertIn("Not a directory", self.benchjit(option, "3:1", status=2).stderr)
