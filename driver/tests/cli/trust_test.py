"""A pass means right, and exit status 0 means that everything ran."""
import json
import os
import re
import signal
import subprocess
import time
import unittest
from xml.etree import ElementTree

from checks_test import HAS_AVX
from command_line import BENCHJIT, BUILD, SOURCE, CommandTest
from synthetic import report, result

UNRULY = f"{BUILD}/driver/tests/unruly.so"
TWO_CPUS = len(os.sched_getaffinity(0)) > 1
TOO_LARGE = "1000000x1000000x16:1"


def environment(**variables):
    return {**{name: value for name, value in os.environ.items() if not name.startswith("OMP_")}, **variables}


class UnrulyTest(CommandTest):
    def unruly(self, flaw, arguments, status=1, **variables):
        return self.report(f"--backend={UNRULY}", *arguments.split(), status=status, env=environment(FLAW=flaw, **variables))

    def reason(self, flaw, arguments):
        [failure] = self.unruly(flaw, arguments)["results"]
        return failure["reason"]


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


class Crashes(UnrulyTest):
    def test_a_crash_names_its_instruction_symbol_and_offset(self):
        reason = self.reason("reads_wildly", "9:1")
        self.assertRegex(reason, r"SIGSEGV reading address 0x123456789000: a wild pointer, by `mov eax, .*` at read_wildly\S*\+0x")
        offset = re.search(r"\(unruly.so\+(0x\w+)\)", reason)[1]
        self.assertIn("read_wildly", self.execute("addr2line", "-f", "-e", UNRULY, offset).stdout)

    def test_a_plugin_that_dies_as_it_loads_fails_alone(self):
        for flaw, reason in [("exits_as_it_loads", "exit with status 0"), ("crashes_as_it_loads", "SIGSEGV.*read_wildly"),
                             ("hangs_as_it_loads", "timeout")]:
            failure, passed = self.unruly(flaw, f"--backend={UNRULY},jit --timeout=1 9:1")["results"]
            self.assertRegex(failure["reason"], reason + ".*while loading")
            self.assertEqual(passed["status"], "passed")

    def test_a_plugins_scratch_and_threads_cost_no_other_backend_its_result(self):
        for flaw, status in [("wants_all_memory", "failed"), ("wants_too_much_memory", "skipped"), ("crashes_on_its_own_thread", "failed")]:
            results = self.unruly(flaw, f"--backend=jit,{UNRULY},ref --threads=1 --mode=P --max-ms-per-prb=50 9:1")["results"]
            self.assertEqual([each["status"] for each in results], ["passed", status, "passed"], flaw)

    def test_a_crash_that_comes_during_a_later_problem_is_still_the_plugins(self):
        found = self.unruly("crashes_on_its_own_thread", "--mode=R --threads=1 9:1 --backend=jit --mode=P --max-ms-per-prb=200 9:1")
        self.assertEqual(found["results"][1]["status"], "passed")
        self.assertIn("SIGABRT", found["results"][0]["reason"] + " ".join(found["notes"]))

    def test_a_single_process_crashes_where_a_debugger_sees_it(self):
        arguments = ["--single-process", f"--backend={UNRULY}", "9:1"]
        self.assertIn("0:PASSED", self.benchjit(*arguments).stdout)
        self.benchjit(*arguments, env=environment(FLAW="reads_wildly", ASAN_OPTIONS="handle_segv=0"), status=-signal.SIGSEGV)
        self.benchjit(*arguments, env=environment(FLAW="exits"), status=1)


class LostWork(UnrulyTest):
    def test_what_this_machine_cant_run_fails_unless_that_is_allowed(self):
        self.assertTrue(self.report(TOO_LARGE, "3:1", status=1)["results"][0]["missing"])
        self.assertEqual(ElementTree.fromstring(self.benchjit("report", "report.json", "--format=junit").stdout).get("errors"), "1")
        self.benchjit("merge", "report.json", status=1)
        self.assertIn("warning: 1 result couldn't run", self.benchjit(TOO_LARGE, "3:1", "--allow-missing").stderr)

    @unittest.skipIf(b"__asan_init" in BENCHJIT.read_bytes(), "qemu can't run a sanitizer")
    def test_a_named_isa_that_the_cpu_lacks(self):
        for backend in ("jit", UNRULY):
            without_f16c = ["qemu-x86_64", "-cpu", "Haswell,-f16c", BENCHJIT, f"--backend={backend}", "--isa=avx,avx2", "3:1"]
            self.assertRegex(self.execute(*without_f16c, status=1).stdout, r"0:PASSED.*\n1:SKIPPED \(this CPU lacks avx2\)")
        self.execute(*without_f16c, "--allow-missing")

    def test_shards_must_agree_on_how_they_ran(self):
        self.report("--shard=1/2", "--isa=sse41", "1:1", "2:1", name="first")
        for other, status in [("--seed=1", 0), ("--mode=I", 1), ("--backend=ref", 1), ("--isa=sse41,avx", 1)]:
            self.report("--shard=2/2", "--isa=sse41", "--allow-missing", other, "1:1", "2:1", name="second")
            self.benchjit("merge", "first", "second", "-o", "whole", status=status)
            self.assertEqual(self.load("whole")["summary"]["complete"], status == 0)

    def test_a_shard_may_skip_everything_but_a_whole_run_may_not(self):
        for shard in "12":
            self.report(f"--backend={UNRULY}", f"--shard={shard}/2", "2:2", "3:3", name=shard)
        self.assertIn("every problem was skipped", self.benchjit("merge", "1", "2", status=2).stderr)

    def test_compare_fails_on_any_work_that_is_gone(self):
        old = self.save("old", report([result("a", 100), result("b", 100)]))
        kept = result("a", 100)
        for new in [report([kept]), report([kept, result("b", status="skipped")]), report([kept, result("b")]),
                    report([kept, result("b", 100)], complete=False)]:
            self.assertIn("Incomplete", self.benchjit("compare", old, self.save("new", new), status=1).stdout)
            self.benchjit("compare", old, "new", "--allow-missing")
        self.benchjit("compare", self.save("old", report([result("a")])), self.save("new", report([{**result("a"), "check": "executed"}])), status=1)

    def test_a_baseline_comparison_shows_failures(self):
        self.save("r", report([result("a", 100), result("a", 200, isa="avx"), result("b", status="failed")]))
        self.assertIn("4:1_nb", self.benchjit("compare", "r", "--baseline=isa=avx", status=1).stdout)

    def test_what_only_ran_or_was_only_generated_is_no_pass(self):
        for mode, word in [("R", "executed"), ("I", "initialized")]:
            text = self.benchjit("--json=r.json", f"--mode={mode}", "9:1").stdout
            self.assertRegex(text, rf"0:{word.upper()} \(\d+ ms\) __REPRO: --mode={mode} --prelu")
            self.assertEqual(self.load("r.json")["results"][0]["check"], word)
            for format_name, shown in [("html", f'"status":"{word}"'), ("markdown", f"| {word} |"), ("csv", f",{word},"),
                                       ("junit", f'<skipped message="only {word}"')]:
                self.assertIn(shown, self.benchjit("report", "r.json", f"--format={format_name}").stdout)

    def test_check_ref_impl_fails_a_reference_implementation(self):
        results = self.report("--check-ref-impl=true", "--backend=jit,ref", "9:1", status=1)["results"]
        self.assertEqual([each["status"] for each in results], ["passed", "failed"])

    def test_fail_fast_stops_at_the_first_failure(self):
        found = self.unruly("reads_wildly", "--fail-fast 2:2 3:1 4:1 5:1")
        self.assertEqual([each["status"] for each in found["results"]], ["skipped", "failed"])
        self.assertFalse(found["summary"]["complete"])


class LostFiles(CommandTest):
    def test_closed_streams_leave_the_report_clean(self):
        for closing in (">&-", "2>&-", "<&- >&- 2>&-"):
            self.execute("bash", "-c", f'"$0" --json=c.json --impl=x 7:1 --impl= 8:1 {closing}', BENCHJIT)
            self.assertEqual(self.load("c.json")["summary"]["passed"], 1)
        self.execute("bash", "-c", '"$0" info >&-', BENCHJIT, status=2)

    def test_text_that_cant_be_written_costs_no_report(self):
        self.execute("bash", "-c", '"$0" --json=c.json 8:1 >/dev/full', BENCHJIT, status=2)
        self.assertEqual(self.load("c.json")["summary"]["passed"], 1)

    def test_a_report_never_replaces_a_batch_file(self):
        (self.folder / "outer").write_text("--batch=inner")
        (self.folder / "inner").write_text("8:1")
        for name in ("outer", "./inner"):
            self.assertIn("would replace", self.benchjit("--batch=outer", f"--json={name}", status=2).stderr)
        self.assertEqual((self.folder / "inner").read_text(), "8:1")

    def test_a_run_whose_reader_has_stalled_still_answers_a_signal(self):
        for number in (signal.SIGKILL, signal.SIGTERM):
            command = [BENCHJIT, "--json=r.json", "--mode=L", "--repeats-per-prb=100000", "9:1"]
            with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as run:
                run.stdout.readline()
                time.sleep(0.1)
                run.send_signal(number)
                self.assertEqual(run.wait(timeout=60), -number)
            self.assertEqual(os.listdir(self.folder), [] if number == signal.SIGKILL else ["r.json"])
        self.assertFalse(self.load("r.json")["summary"]["complete"])

    def test_a_report_of_the_first_release_opens_whole(self):
        released = SOURCE / "driver/tests/cli/released_report.json"
        original, merged = json.loads(released.read_text()), json.loads(self.benchjit("merge", released, status=1).stdout)
        self.assertEqual(merged["summary"].pop("skips"), {"not this shape": 1})
        self.assertEqual(merged["summary"].pop("mistrusted"), 0)
        self.assertEqual(merged, original)
        for format_name in ("html", "markdown", "junit", "csv", "gbench"):
            self.assertIn("2x3:1x3", self.benchjit("report", released, f"--format={format_name}").stdout)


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
