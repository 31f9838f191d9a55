"""A crash is laid on the backend that caused it, and costs no other its result."""
import re
import signal

from command_line import environment
from flawed import UNRULY, UnrulyTest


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
