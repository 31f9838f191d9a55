"""Plain functions as backends, and sweeps over every input."""
import json
import pathlib
import signal
import subprocess
import tempfile
import time

import jsonschema
from command_line import BENCHJIT, SOURCE, CommandTest

RARE = float.fromhex("0x1.2344p-40")
SCALAR_SQUARE = ("--eltwise", "--alg=square", "--signature=scalar")


class FunctionTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.library = f"{folder.name}/plain.so"
        source = pathlib.Path(__file__).with_name("plain_functions.c")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", cls.library, "-lm"], check=True)

    def backend(self, *symbols):
        return "--backend=" + ",".join(symbol if symbol == "jit" else f"{self.library}:{symbol}" for symbol in symbols)

    def results(self, *arguments, **options):
        return self.report(*arguments, **options)["results"]


class PlainFunctions(FunctionTest):
    def test_every_signature_passes_and_is_timed(self):
        isas = json.loads(self.benchjit("info", "--json=-").stdout)["host"]["isas"]
        for signature, isa in [("array", "sse41"), ("scalar", "sse41"), ("xmm", "sse41"), ("ymm", "avx"), ("zmm", "avx512_core")]:
            if isa not in isas:
                continue
            results = self.results("--eltwise", "--alg=square", self.backend(f"square_{signature}"), f"--signature={signature}",
                                   "--mode=F", "--fix-times-per-prb=3", "--inplace=false,true", "3", "37")
            self.assertEqual({(each["status"], each["impl"], "timing" in each) for each in results}, {("passed", signature, True)})
            self.assertEqual(f"--signature={signature}" in results[0]["repro"], signature != "array")

    def test_it_gets_a_plugins_checks(self):
        for symbol, options, kind in [("writes_one_more", [], "memory"), ("spoils_rbx", ["--signature=scalar"], "abi"),
                                      ("needs_avx", ["--signature=scalar", "--isa=sse41"], "isa")]:
            [result] = self.results("--eltwise", "--alg=square", self.backend(symbol), *options, "19", status=1)
            self.assertEqual(result["violations"][0]["kind"], kind, symbol)

    def test_what_it_cannot_serve_is_skipped_with_the_reason(self):
        for options, reason in [(["--dir=BWD_D"], "forward"), (["--dt=bf16"], "is for f32"), (["--tag=aB8b"], "padding"),
                                (["--attr-post-ops=relu"], "attributes"), (["--isa=sse41", "--signature=ymm"], "no ymm")]:
            _, result = self.results(*SCALAR_SQUARE, self.backend("jit", "square_scalar"), *options, "2x3", status=2)
            self.assertEqual(result["status"], "skipped")
            self.assertIn(reason, result["reason"])

    def test_bad_input_is_named_before_anything_runs(self):
        for arguments, cause in [(["--backend=jit,nowhere.so:f", "8"], "nowhere.so:f won't load"),
                                 ([self.backend("jit", "absent"), "8"], "exports no symbol absent"),
                                 ([self.backend("not_a_function"), "8"], "is data"),
                                 (["--signature=vector", "8"], "scalar"),
                                 (["--alg=custom", "8"], "needs --reference"),
                                 (["--alg=custom", "--reference=cube", "8"], "LIB:SYMBOL"),
                                 (["--alg=exp", f"--reference={self.library}:cube", "8"], "is for --alg=custom"),
                                 (["all/0"], "all/N"), (["allx"], "all/N"), (["--attr-post-ops=relu", "all"], "attributes")]:
            done = self.benchjit("--eltwise", *arguments, status=2)
            self.assertIn(cause, done.stderr)
            self.assertNotIn("PASSED", done.stdout)

    def test_a_custom_function_is_held_to_four_ulp_of_its_reference(self):
        custom = ("--eltwise", "--alg=custom", f"--reference={self.library}:cube", "--signature=scalar")
        ours, right, off = self.results(*custom, self.backend("jit", "cube_rounded", "cube_six_ulp_off"), "all/65521", status=1)
        self.assertEqual([each["status"] for each in (ours, right, off)], ["skipped", "passed", "failed"])
        self.assertAlmostEqual(right["accuracy"]["max_ulp"], 0.5, delta=0.001)
        self.assertAlmostEqual(off["accuracy"]["max_ulp"], 6.5, delta=0.1)
        self.assertEqual(off["mismatches"]["covered_by"], "ulp:16")
        self.benchjit(*custom, self.backend("cube_six_ulp_off"), "--allow=ulp:6", "all/65521")


class Sweeps(FunctionTest):
    def test_one_wrong_input_is_named_and_spares_the_other_backend(self):
        report = self.report(*SCALAR_SQUARE, self.backend("jit", "wrong_once"), "all/512", status=1)
        jsonschema.validate(report, json.loads((SOURCE / "docs/report.schema.json").read_text()))
        ours, theirs = report["results"]
        self.assertEqual((ours["status"], ours["accuracy"]["wrong"]), ("passed", 0))
        self.assertEqual((theirs["accuracy"]["wrong"], theirs["accuracy"]["worst_input"]), (1, RARE))
        self.assertEqual([each["inputs"]["src"] for each in theirs["mismatches"]["first"]], [RARE])

    def test_a_crash_at_one_input_fails_its_backend_alone(self):
        ours, theirs = self.results(*SCALAR_SQUARE, self.backend("jit", "crashes_once"), "all/512", status=1)
        self.assertEqual((ours["status"], theirs["violations"][0]["kind"]), ("passed", "crash"))
        self.assertIn("crashes_once", theirs["reason"])

    def test_all_is_each_value_of_a_type_once(self):
        for dt, inputs in [("bf16", 65536), ("f16", 65536), ("f8_e4m3", 256), ("f8_e5m2", 256), ("s8", 256), ("u8", 256)]:
            [result] = self.results("--eltwise", "--alg=abs", f"--dt={dt}", "all")
            self.assertEqual(result["accuracy"]["inputs"], inputs)
        _, wrong = self.results("--eltwise", "--alg=abs", "--dt=bf16", self.backend("abs_bf16", "abs_bf16_wrong_once"), "all", status=1)
        parts = wrong["accuracy"]["by_exponent"]
        self.assertEqual({part["inputs"] for part in parts}, {128})
        self.assertEqual([(part["exponent"], part["wrong"]) for part in parts if part["wrong"]], [(7, 1)])

    def test_a_stride_adds_the_special_values(self):
        # Zero, the least normal, one and infinity, with their two neighbours, of each sign.
        [result] = self.results("--eltwise", "--alg=exp", f"all/{2 ** 32}")
        self.assertEqual(result["accuracy"]["inputs"], 24)

    def test_shards_merge_into_the_whole(self):
        run = (*SCALAR_SQUARE, self.backend("wrong_once"), "all/512")
        [whole] = self.results(*run, status=1)
        for shard in (1, 2, 3):
            subprocess.run([BENCHJIT, f"--shard={shard}/3", f"--json={shard}", *run], cwd=self.folder, capture_output=True)
            self.assertLess(self.load(str(shard))["results"][0]["accuracy"]["inputs"], whole["accuracy"]["inputs"])
        merged = subprocess.run([BENCHJIT, "merge", "1", "2", "3"], cwd=self.folder, capture_output=True).stdout
        [result] = json.loads(merged)["results"]
        self.assertEqual((result["status"], result["accuracy"]), ("failed", whole["accuracy"]))

    def test_an_interrupted_sweep_keeps_what_it_found_and_is_no_pass(self):
        for patience in (0.5, 2, 8):
            run = subprocess.Popen([BENCHJIT, "--json=r", "--eltwise", "--isa=all", "--alg=mish", "all"], cwd=self.folder,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            time.sleep(patience)
            run.send_signal(signal.SIGINT)
            self.assertNotEqual(run.wait(), 0)
            results = self.load("r")["results"] if (self.folder / "r").exists() else []
            if results and "accuracy" in results[0]:
                break
        self.assertEqual((results[0]["status"], results[0]["reason"]), ("skipped", "the sweep didn't finish"))
        self.assertLess(0, results[0]["accuracy"]["inputs"])

    def test_our_functions_take_extreme_parameters(self):
        self.benchjit("--eltwise", "--isa=all", "--dir=FWD_D,BWD_D",
                      "--alg=elu,swish,soft_relu", "--alpha=3e38,-1e-30", "all/4000037",
                      "--alg=hardswish,hardsigmoid,linear", "--alpha=3e38,0.1", "--beta=1,-3e38", "all/4000037",
                      "--alg=pow", "--alpha=3e38,1e-42", "--beta=1e-8,-127.5,3e38", "all/4000037")

    def test_our_functions_keep_their_bounds_on_every_isa(self):
        self.benchjit("--eltwise", "--isa=all", "--dir=FWD_D,BWD_D",
                      "--alg=exp,log,tanh,logistic,gelu_erf,gelu_tanh,mish", "all/16411",
                      "--alg=elu,swish,soft_relu", "--alpha=1,-0.01,37.3", "all/65521",
                      "--alg=pow", "--alpha=-0.3", "--beta=0.3,-2.7,7,-3.5", "all/65521")
