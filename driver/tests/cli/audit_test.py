"""Someone else's code is held to the ISA that it declares or that the user names, and to no other."""
import pathlib
import unittest

from flawed import PluginTest

FLAGS = set(pathlib.Path("/proc/cpuinfo").read_text().split())
AVX = 'vxorps %%xmm1, %%xmm1, %%xmm1'


@unittest.skipUnless("avx2" in FLAGS, "this CPU can't show it")
class Audit(PluginTest):
    def plugin_that_runs(self, instruction, kernel=""):
        return "--backend=" + self.prelu_plugin(f"""
            static void run(const benchjit_call* call) {{
              __asm__ volatile("{instruction}" ::: "eax", "xmm1", "cc");
              prelu(call, SLOPE, call->dst);
            }}
            #define KERNEL {kernel}""")

    def test_a_declared_isa(self):
        plugin = self.plugin_that_runs(AVX, 'kernel->isa = "sse41"')
        for options in ([], ["--isa=avx2"], ["--isa=all"], ["--check=loose"]):
            [result] = self.report(plugin, *options, "9:1", status=1)["results"]
            self.assert_violation(result, "isa", "`vxorps .* is AVX, which sse41 lacks")
        [result] = self.report(self.plugin_that_runs(AVX, 'kernel->isa = "avx"'), "9:1")["results"]
        self.assertEqual((result["isa"], result.get("isa_audited")), ("avx", None))

    def test_a_failure_replays_whatever_the_plugin_declares(self):
        for declared in ("avx2", "some other"):
            plugin = self.plugin_that_runs(AVX, f'kernel->isa = "{declared}"')
            [first] = self.report(plugin, "--isa=sse41", "9:1", status=1)["results"]
            self.assert_violation(self.report(*first["repro"].split(), status=1)["results"][0], "isa", "sse41 lacks")

    def test_dropping_the_declaration_fixes_nothing(self):
        self.plugin_that_runs(AVX, 'kernel->isa = "sse41"')
        (self.folder / "mine.so").rename(self.folder / "old.so")
        self.plugin_that_runs(AVX)
        self.assertIn("Weaker check", self.benchjit("ab", "./old.so", "./mine.so", "99:1", status=1).stdout)

    def test_generated_code_is_held_to_a_declared_isa_too(self):
        code = r'kernel->isa = "sse41", kernel->code = "\xc5\xf8\x57\xc0\xc3", kernel->code_bytes = 5'
        [result] = self.report(self.plugin_that_runs("", code), "--mode=I", "9:1", status=1)["results"]
        self.assert_violation(result, "isa", "which sse41 lacks")

    @unittest.skipUnless("aes" in FLAGS, "this CPU can't show it")
    def test_the_best_isa_holds_only_where_it_is_named(self):
        plugin = self.plugin_that_runs("aesenc %%xmm1, %%xmm1")
        found = self.report(plugin, "9:1")
        [free] = found["results"]
        self.assertEqual((free["status"], free["isa_audited"], found.get("notes", [])), ("passed", False, []))
        self.assertEqual(self.report(*free["repro"].split())["results"][0]["id"], free["id"])
        [held] = self.report(plugin, f"--isa={free['isa']}", "9:1", status=1)["results"]
        self.assert_violation(held, "isa", f"`aesenc .* which {free['isa']} lacks")
        self.assertEqual(self.report(*held["repro"].split(), status=1)["results"][0]["reason"], held["reason"])

    def test_a_plugin_is_told_when_it_may_use_more(self):
        plugin = self.plugin_that_runs("", 'kernel->impl = problem->isa_is_native ? "free" : "held"')
        [free] = self.report(plugin, "9:1")["results"]
        [held] = self.report(plugin, f"--isa={free['isa']}", "9:1")["results"]
        self.assertEqual((free["impl"], held["impl"], held.get("isa_audited")), ("free", "held", None))

    def test_rep_bsf_runs_anywhere_but_lzcnt_does_not(self):
        self.benchjit(self.plugin_that_runs("rep bsf %%esp, %%eax"), "--isa=sse41", "9:1")
        [result] = self.report(self.plugin_that_runs("lzcnt %%esp, %%eax"), "--isa=sse41", "9:1", status=1)["results"]
        self.assert_violation(result, "isa", "LZCNT")

    def test_a_vector_function_of_the_c_library(self):
        problem = ["--backend=libmvec.so.1:_ZGVdN8v_expf", "--signature=ymm", "--allow=ulp:4", "--eltwise", "--alg=exp", "64"]
        [result] = self.report("--isa=avx", *problem, status=1)["results"]
        self.assert_violation(result, "isa", r"libmvec.* which avx lacks")
        self.assertNotIn("isa_audited", self.report("--isa=avx2", *problem)["results"][0])

    def test_a_function_that_the_system_picks_by_cpu_is_not_called_audited(self):
        problem = ["--backend=libm.so.6:expf", "--signature=scalar", "--isa=sse41", "--eltwise", "--alg=exp", "64"]
        self.assertIs(self.report(*problem)["results"][0].get("isa_audited"), False)
