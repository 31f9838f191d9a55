"""The pushpop, simd and tail drivers."""
import struct

from command_line import CommandTest

EVERY_ISA = "--isa=sse41,avx,avx2,avx512_core,avx512_core_vnni,avx512_core_bf16"
ONE_OF_EACH = ["--pushpop", "--align=8", "vmm0-3+rbx",
               "--simd", "--dt=s64", "--width=16", "--alias=dst=b", "--pressure=full", "mul",
               "--tail", "--dt=bf16", "--op=max", "13"]


class Modelled(CommandTest):
    def assert_all_pass(self, *arguments):
        summary = self.benchjit("--isa=all", *arguments).stdout.splitlines()[-1]
        self.assertRegex(summary, r"^tests:([1-9]\d*) passed:\1 skipped:0 ")

    def impls(self, *arguments):
        results = self.report("--mode=I", EVERY_ISA, *arguments)["results"]
        return [result["impl"] for result in results]

    def test_every_push_and_pop_passes(self):
        self.assert_all_pass("--pushpop", "--batch=pushpop_ci")

    def test_every_operation_passes(self):
        self.assert_all_pass("--simd", "all")

    def test_every_tail_passes(self):
        self.assert_all_pass("--tail", "--dt=s8,u8,bf16,f16,f32,s32,u32,f64,s64,u64", "0-129")

    def test_the_models_pass_their_own_checks(self):
        self.assert_all_pass("--backend=ref", *ONE_OF_EACH)

    def test_every_isa_audits_clean_on_any_cpu(self):
        text = self.benchjit("--mode=I", EVERY_ISA, "--simd", "--batch=simd_ci", "--tail", "0-64", "--pushpop", "random:50").stdout
        self.assertRegex(text, r"skipped:0 .* failed:0 ")

    def test_each_is_timed_and_its_repro_line_runs_it_alone(self):
        for result in self.report("--mode=F", *ONE_OF_EACH)["results"]:
            self.assertGreater(result["timing"]["median_ns"], 0)
            again = self.report(*result["repro"].split())["results"]
            self.assertEqual([each["id"] for each in again], [result["id"]])

    def test_a_set_is_skipped_where_a_register_is_lacking(self):
        results = self.report("--mode=I", "--isa=avx2,avx512_core", "--pushpop", "--align=8", "xmm0+k1")["results"]
        self.assertEqual([result["status"] == "skipped" for result in results], [True, False])
        self.assertEqual(results[0]["reason"], "avx2 has no k1")

    def test_impl_says_what_is_emulated_and_borrowed(self):
        options = ["--simd", "--dt=s64", "--width=16", "--alias=all"]
        self.assertEqual(self.impls(*options, "--pressure=none", "mul")[:4],
                         ["emulated:8_xmm", "emulated:8_xmm", "emulated:4_ymm", "native:2_zmm"])
        self.assertEqual(self.impls(*options, "--pressure=full", "cmp_lt")[:2], ["emulated:8_xmm:borrowed", "native:8_xmm"])

    def test_impl_says_which_tail_strategy_ran(self):
        self.assertEqual(self.impls("--tail", "--dt=s8", "--op=copy", "3")[:4], ["pieces"] * 3 + ["hardware_mask"])
        self.assertEqual(self.impls("--tail", "--dt=f32", "--op=copy", "3")[:4], ["pieces"] + ["hardware_mask"] * 3)

    def test_simd_size_gives_the_width_in_every_lane(self):
        for width in (1, 8, 16):
            self.benchjit("--simd", "--dt=u32", f"--width={width}", "--dump-prefix=out", "simd_size")
            self.assertEqual((self.folder / "out.17.bin").read_bytes(), struct.pack("<I", width) * 128)

    def test_given_elements_are_summed(self):
        (self.folder / "in.1.bin").write_bytes(struct.pack("<3f", 0.5, -2, 0.25))
        self.benchjit("--tail", "--dt=f32", "--op=sum", "--buffer-prefix=in", "--dump-prefix=out", "3")
        self.assertEqual(struct.unpack("<f", (self.folder / "out.17.bin").read_bytes()), (-1.25,))

    def test_bad_input_says_what_would_be_right(self):
        for arguments, message in [("--pushpop --align=16 rax", "8, 24, 40"), ("--pushpop xmm32", "from 0 to 31"),
                                   ("--simd --dt=s32 div", "div is for f32, f64"), ("--simd subb", "sub"),
                                   ("--tail 9-3", "from 9 to"), ("--tail 1-2-3", "a count or a range")]:
            self.assertIn(message, self.benchjit(*arguments.split(), status=2).stderr)
