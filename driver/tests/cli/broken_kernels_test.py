"""A pass means right: kernels that go wrong only at one alignment, on threads, on an ISA or once timed."""
import re
import unittest

from command_line import HAS_AVX, SOURCE, TWO_CPUS, environment
from flawed import UNRULY, UnrulyTest


class BrokenKernels(UnrulyTest):
    def test_a_plugin_built_for_the_first_release_passes_the_full_check(self):
        for flaw in ("", "sets_the_exact_flag"):
            [passed] = self.unruly(flaw, "300:1", status=0)["results"]
            self.assertNotIn("check", passed)

    def test_the_full_check_is_the_default_and_a_relaxed_pass_says_so_everywhere(self):
        self.unruly("loses_the_sign_of_zero", "300:1")
        text = self.benchjit("--json=r.json", f"--backend={UNRULY}", "--check=loose", "--allow=ulp:2,signed-zero", "300:1",
                             env=environment(FLAW="loses_the_sign_of_zero")).stdout
        self.assertRegex(text, r"0:PASSED \(loose check, allowing signed-zero,ulp:2\) .* --allow=signed-zero,ulp:2 ")
        self.assertEqual(self.load("r.json")["results"][0]["check"], "loose,signed-zero,ulp:2")
        for format_name in ("html", "markdown", "junit", "csv"):
            self.assertRegex(self.benchjit("report", "r.json", f"--format={format_name}").stdout, "loose( check, allowing |,)signed-zero")
        self.assertIn("did you mean subnormals?", self.benchjit("--allow=subnormal", "1:1", status=2).stderr)

    def test_a_kernel_that_stops_working_while_it_is_timed(self):
        self.unruly("tires", "300:1", status=0)
        [failure] = self.unruly("tires", "--mode=F --fix-times-per-prb=500 300:1")["results"]
        self.assertTrue(failure["mismatches"]["after_timing"])
        self.assertNotIn("timing", failure)

    def test_a_kernel_that_is_wrong_at_one_alignment(self):
        for offset in range(0, 64, 4):
            for tensor in ("src", "dst"):
                self.unruly(f"wrong_with_{tensor}_at:{offset}", "--threads=1 1024:1")
        for offset in (16, 32, 48):
            self.unruly(f"wrong_with_src_at:{offset}", "--threads=1 102400:1")

    @unittest.skipUnless(TWO_CPUS, "it takes two CPUs")
    def test_threads_are_pinned_unless_that_is_forbidden(self):
        def affinities(*arguments, **variables):
            text = self.benchjit(f"--backend={UNRULY}", "--threads=2", *arguments, "9:1",
                                 env=environment(FLAW="prints_affinities", **variables)).stderr
            return set(re.findall(r"of 2 may use (\d+) CPUs", text))

        self.assertEqual(affinities(), {"1"})
        self.assertNotIn("1", affinities("--mode=F", "--fix-times-per-prb=3", OMP_PROC_BIND="false"))

    @unittest.skipUnless(TWO_CPUS, "it takes two CPUs")
    def test_a_race_shows_even_after_a_serial_stretch(self):
        for problem in ("9:1", "100000:1"):
            self.unruly("races", f"--threads=2 --repeats-per-prb=200 --fail-fast {problem}")

    def test_a_plugin_can_declare_allowances(self):
        source = (SOURCE / "driver/plugins/example.c").read_text().replace("slope * x[i];", "slope * x[i] + 0.0F;")
        declared = source.replace(".create = create", ".create = create, .flags = BENCHJIT_ALLOW_SIGNED_ZERO | BENCHJIT_ALLOW_ULP, .allowed_ulp = 3")
        for text, status in [(source, 1), (declared, 0)]:
            self.execute("cc", "-shared", "-fPIC", f"-I{SOURCE}/driver/plugins", "-xc", "-", "-o", "mine.so", input=text)
            [found] = self.report("--backend=./mine.so", "300:1", status=status)["results"]
            self.assertEqual((found.get("check"), found["mismatches"].get("covered_by")),
                             (None, "signed-zero") if status else ("signed-zero,ulp:3", None))

    def test_mxcsr_left_changed_on_a_worker_thread(self):
        self.assertRegex(self.reason("leaves_a_worker_flushing", "--threads=2 9:1"), "MXCSR.* on a worker thread")

    @unittest.skipUnless(HAS_AVX, "it takes two ISAs")
    def test_compiled_code_is_held_to_its_isa_by_what_it_executes(self):
        self.assertRegex(self.reason("uses_avx_last", "--isa=sse41 5000:1"), r"`vxorps .* at use_avx\S*\+0x\w+ \(unruly.so\+0x\w+\) is AVX")
        for flaw in ("copies_with_the_c_library", "joins_a_thread"):
            [passed] = self.unruly(flaw, "--isa=sse41 300:1", status=0)["results"]
            self.assertNotIn("isa_audited", passed)

    def test_a_result_without_an_audit_says_so(self):
        found = self.unruly("", "--backend=jit," + UNRULY + " 9:1", status=0, ONEDNN_MAX_CPU_ISA="all")
        self.assertEqual([each.get("isa_audited") for each in found["results"]], [None, False])
        self.assertNotIn("audited", " ".join(found["notes"]))
