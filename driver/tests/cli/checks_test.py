"""Subtly wrong kernels, each of which must be caught as the right kind, and runs that outlive them."""
import os
import pathlib
import resource
import signal
import subprocess
import time
import unittest

from command_line import BENCHJIT, HAS_AVX, CommandTest
from flawed import FLAWED, FORWARD

BACKWARD = f"--dir=BWD_DW {FORWARD}"
BLOCKED = "--stag=aBx8b:aBx8b"
MILLION_TERMS = "--dir=BWD_DW 4x1x250000:1x1x1"

# The flaw, a problem that shows it, and the tensor that comes out wrong.
WRONG_VALUES = [
    ("passes_zero", FORWARD, "dst"),
    ("passes_zero", BACKWARD, "diff_src"),
    ("passes_nan", BACKWARD, "diff_src"),
    ("adds_max_and_min", FORWARD, "dst"),
    ("loses_the_sign_of_zero", FORWARD, "dst"),
    ("flushes_products", FORWARD, "dst"),
    ("flushes_passed_values", f"--sdt=bf16:f32 {FORWARD}", "dst"),
    ("truncates", f"--sdt=s8:f32 {FORWARD}", "dst"),
    ("truncates", f"--sdt=bf16:f32 {FORWARD}", "dst"),
    ("rounds_ties_away", f"--sdt=s8:f32 {FORWARD}", "dst"),
    ("rounds_ties_away", f"--sdt=bf16:f32 {FORWARD}", "dst"),
    ("wraps", f"--sdt=s8:f32 {FORWARD}", "dst"),
    ("makes_nan_the_lowest", "--sdt=s8:f32 2x43x13:1x43x1", "dst"),
    ("multiplies_in_f32", f"--sdt=s32:f32 {FORWARD}", "dst"),
    ("takes_the_wrong_slope", f"{BLOCKED} {FORWARD}", "dst"),
    ("misses_the_last_element", f"--sdt=s8:f32 {FORWARD}", "dst"),
    ("wraps_offsets_at_16_bits", "1x1x65537:1x1x1", "dst"),
    ("leaves_padding", f"{BLOCKED} {FORWARD}", "dst"),
    ("computes_padding", f"{BLOCKED} {FORWARD}", "dst"),
    ("sums_padding", f"{BLOCKED} {BACKWARD}", "diff_weights"),
    ("drops_a_term", MILLION_TERMS, "diff_weights"),
    ("doubles_a_term", MILLION_TERMS, "diff_weights"),
    ("multiplies_dy_by_min", MILLION_TERMS, "diff_weights"),
    ("sums_in_f16", BACKWARD, "diff_weights"),
    ("adds_to_dw", BACKWARD, "diff_weights"),
    ("expects_zeroed_scratch", BACKWARD, "diff_weights"),
    ("skips_empty_sums", "--dir=BWD_DW 0x3x4:1x3x1", "diff_weights"),
    ("writes_dx_before_reading_dy", f"--inplace=true {BACKWARD}", "diff_weights"),
]

# The flaw, and a word from its explanation.
BROKEN_ABI = [(f"clobbers_{name}", name) for name in ("rbx", "rbp", "r12", "r13", "r14", "r15")] + [
    ("swaps_two_pops", "rbx"),
    ("pops_too_much", r"rsp is off by \+8"),
    ("writes_the_callers_stack", "caller's stack"),
    ("leaves_flush_to_zero", "MXCSR"),
    ("leaves_a_rounding_mode", "MXCSR"),
    ("leaves_x87_precision", "x87 control"),
    ("forgets_emms", "emms"),
    ("leaves_the_direction_flag", "direction flag"),
]


class FlawTest(CommandTest):
    def flawed(self, flaw, arguments, status=1, **variables):
        return self.report(FLAWED, *arguments.split(), status=status, env={**os.environ, "FLAW": flaw, **variables})

    def assert_violation(self, flaw, arguments, kind, detail):
        with self.subTest(flaw=flaw, arguments=arguments):
            [result] = self.flawed(flaw, arguments)["results"]
            self.assertEqual(result["violations"][0]["kind"], kind)
            self.assertRegex(result["violations"][0]["detail"], detail)


class Values(FlawTest):
    def test_without_its_flaw_the_plugin_passes_every_problem(self):
        for problem in {problem for _, problem, _ in WRONG_VALUES}:
            self.flawed("", problem, status=0)

    def test_each_wrong_value_is_a_mismatch(self):
        for flaw, problem, tensor in WRONG_VALUES:
            with self.subTest(flaw=flaw, problem=problem):
                [result] = self.flawed(flaw, problem)["results"]
                self.assertEqual(result["mismatches"]["first"][0]["tensor"], tensor)
                self.assertFalse(result.get("violations"))

    def test_a_mismatch_names_its_element_and_its_inputs(self):
        [result] = self.flawed("misses_the_last_element", f"{BLOCKED} {FORWARD}")["results"]
        self.assertEqual(result["mismatches"]["count"], 1)
        [mismatch] = result["mismatches"]["first"]
        self.assertEqual((mismatch["index"], set(mismatch["inputs"])), ([1, 10, 12], {"src", "weights"}))

    def test_a_bf16_product_may_be_flushed(self):
        self.flawed("flushes_products", "--sdt=bf16:f32 2x43x130:1x43x1", status=0)

    def test_a_loose_check_allows_one_ulp_and_little_else(self):
        for flaw in ("truncates", "adds_max_and_min"):
            self.flawed(flaw, f"--check=loose --sdt=bf16:f32,s8:f32 {FORWARD}", status=0)
        self.flawed("takes_the_wrong_slope", f"--check=loose {BLOCKED} {FORWARD}")
        self.flawed("passes_zero", f"--check=loose {BACKWARD}")
        self.flawed("drops_a_term", f"--check=loose {MILLION_TERMS}")

    def test_a_plugin_that_turns_on_flush_to_zero_as_it_loads_changes_no_expected_value(self):
        dumps = []
        for flaw in ("", "loads_with_flush_to_zero"):
            self.flawed(flaw, f"{FLAWED},ref --dump-prefix=p {FORWARD}", status=0)
            dumps.append((self.folder / "p.17.bin").read_bytes())
        self.assertEqual(*dumps)

    def test_a_later_backend_is_compared_as_closely_as_the_first(self):
        for flaw, problem in (("misses_the_last_element", FORWARD), ("adds_to_dw", BACKWARD),
                              ("adds_to_dw", "--dir=BWD_DW 1x11x1:1x11x1")):
            results = self.flawed(flaw, f"--backend=jit,{FLAWED.split('=')[1]},ref {problem}")["results"]
            self.assertEqual([result["status"] for result in results], ["passed", "failed", "passed"])

    def test_a_failed_kernel_is_not_timed_and_run_mode_checks_nothing(self):
        self.assertFalse(self.flawed("passes_zero", f"--mode=F {FORWARD}")["results"][0].get("timing"))
        self.flawed("passes_zero", f"--mode=R {FORWARD}", status=0)


class Memory(FlawTest):
    def test_one_byte_outside_any_tensor(self):
        for tensor in ("src", "weights", "dst", "diff_dst", "diff_src", "diff_weights", "scratch"):
            problem = BACKWARD if tensor.startswith("diff") else FORWARD
            self.assert_violation(f"reads_before:{tensor}", problem, "memory", f"1 byte before the start of {tensor} ")
            self.assert_violation(f"reads_after:{tensor}", problem, "memory", f"SIGSEGV.* past the end of {tensor} ")
            self.assert_violation(f"writes_before:{tensor}", problem, "memory", f"outside {tensor}, at byte -1 ")
            self.assert_violation(f"writes_after:{tensor}", problem, "memory", f"writing.* past the end of {tensor} ")

    def test_what_only_a_misaligned_pointer_shows(self):
        self.assert_violation("loads_aligned:src", "2x16x16:1x16x1", "memory", "aligned access")
        self.assert_violation("writes_after_if_misaligned:dst", "2x16x16:1x16x1", "memory", "wrote outside dst")

    def test_a_changed_input_small_or_large(self):
        self.assert_violation("changes:weights", FORWARD, "memory", "the input weights, at byte 22 ")
        self.assert_violation("changes:src", "1x1x100000:1x1x1", "memory", "the input src, at byte 200000 ")

    def test_a_declared_overread_allows_reading_but_not_writing(self):
        self.flawed("reads_after:src", FORWARD, status=0, DECLARES_OVERREAD="")
        self.flawed("writes_after:dst", FORWARD, DECLARES_OVERREAD="")

    def test_a_problem_too_large_is_skipped_with_its_size(self):
        first, second = self.report("1000000x1000000x16:1", "3:1", status=1)["results"]
        self.assertEqual((first["status"], second["status"]), ("skipped", "passed"))
        self.assertRegex(first["reason"], r"needs 119209\.\d GiB")

    def test_a_limit_on_address_space_is_respected(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        results = self.report("1024x1024x256:1", "1024x1024:1", preexec_fn=limit, status=1)["results"]
        self.assertEqual([result["status"] for result in results], ["skipped", "passed"])


class Code(FlawTest):
    def test_each_broken_rule_of_the_abi(self):
        for flaw, detail in BROKEN_ABI:
            self.assert_violation(flaw, FORWARD, "abi", detail)

    def test_a_missing_vzeroupper_at_run_time(self):
        if not HAS_AVX or "vzeroupper" in self.benchjit("3:1").stderr:
            self.skipTest("this CPU can't show it")
        self.assert_violation("forgets_vzeroupper", FORWARD, "abi", "vzeroupper")

    def test_decoded_code_is_audited_without_running_it(self):
        self.assert_violation("shows_avx2", f"--mode=I --isa=avx {FORWARD}", "isa", "vpaddd .* is AVX2")
        self.assert_violation("shows_no_vzeroupper", f"--mode=I --isa=avx {FORWARD}", "abi", "vzeroupper")
        self.flawed("shows_avx2", f"--mode=I --isa=avx2 {FORWARD}", status=0)


class Life(FlawTest):
    def test_each_way_of_dying(self):
        self.assert_violation("reads_null", FORWARD, "crash", "SIGSEGV reading address 0x0: a null pointer")
        self.assert_violation("overflows_the_stack", FORWARD, "crash", "SIGSEGV: a stack overflow, by `push rax`")
        self.assert_violation("traps", FORWARD, "crash", "SIGILL")
        self.assert_violation("aborts", FORWARD, "crash", "SIGABRT")
        self.assert_violation("exits", FORWARD, "crash", "exit with status 0")
        self.assert_violation("crashes_in_create", FORWARD, "crash", "while creating")

    def test_a_hang_under_the_default_timeout(self):
        self.assert_violation("hangs", FORWARD, "hang", "no return")

    def test_the_run_goes_on_after_a_hang(self):
        results = self.flawed("hangs", f"--timeout=0.2 {FORWARD} --backend=jit --timeout= {FORWARD}")["results"]
        self.assertEqual([result["status"] for result in results], ["failed", "passed"])

    def test_three_crashes_in_a_hundred_problems_cost_three_results(self):
        report = self.flawed("crashes_on_every_33rd", " ".join(f"1x2x{size}:1x2x1" for size in range(1, 101)))
        self.assertEqual((report["summary"]["passed"], report["summary"]["failed"]), (97, 3))
        failed = [result["problem"]["desc"] for result in report["results"] if result["status"] == "failed"]
        self.assertEqual(failed, ["1x2x33:1x2x1", "1x2x66:1x2x1", "1x2x99:1x2x1"])

    @unittest.skipUnless(HAS_AVX, "it takes two ISAs")
    def test_a_crash_spares_the_problems_other_targets(self):
        results = self.flawed("crashes_on_sse41", f"{FLAWED},jit --isa=sse41,avx --mode=F {FORWARD}")["results"]
        self.assertEqual([bool(result.get("timing")) for result in results], [False, True, True, True])

    def test_a_signal_leaves_no_process_behind(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            command = [BENCHJIT, "--json=r.json", "3:1", FLAWED, "--timeout=100", FORWARD]
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  env={**os.environ, "FLAW": "hangs"}) as run:
                run.stdout.readline()
                children = pathlib.Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
                run.send_signal(number)
            self.assertTrue(children)
            self.assertTrue(all(ends_soon(child) for child in children))
            if number != signal.SIGKILL:
                summary = self.load("r.json")["summary"]
                self.assertEqual((summary["passed"], summary["complete"]), (1, False))


def ends_soon(process):
    for _ in range(500):
        try:
            if pathlib.Path(f"/proc/{process}/stat").read_text().split()[2] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.01)
    return False
