"""Exit status 0, and a green report, take work that really ran and a backend that lived."""
import json
import os
import re
import textwrap
import unittest
from xml.etree import ElementTree

from command_line import BENCHJIT, SOURCE, TOO_LARGE, CommandTest
from flawed import UNRULY


class NothingRan(CommandTest):
    def test_a_plugin_or_function_that_ran_nothing_in_the_whole_run(self):
        for backend in (UNRULY, "libm.so.6:expf"):
            arguments = [f"--backend=jit,{backend}", "--signature=scalar", "--softmax", "4x10", "5x10"]
            self.assertIn(f"{backend} ran nothing", self.benchjit("--json=r.json", *arguments, status=2).stderr)
            self.assertIn(f"{backend} ran nothing", self.load("r.json")["notes"][-1])
            for shard in "12":
                self.report(f"--shard={shard}/2", *arguments, name=shard)
            self.assertIn(f"{backend} ran nothing", self.benchjit("merge", "1", "2", status=2).stderr)
        self.benchjit(f"--backend=jit,{UNRULY}", "--softmax", "4x10", "--prelu", "4:1")

    def test_allow_missing_keeps_the_mark_and_doesnt_excuse_running_nothing(self):
        self.assertTrue(self.report("--allow-missing", TOO_LARGE, "3:1")["results"][0]["missing"])
        self.assertIn("1 result couldn't run", self.benchjit("merge", "report.json", status=1).stderr)
        self.benchjit("merge", "report.json", "--allow-missing")
        for command in (["--json=none.json", TOO_LARGE], ["merge", "none.json"],
                        ["compare", "report.json", "none.json"]):
            self.assertIn("every problem was skipped", self.benchjit(*command, "--allow-missing", status=2).stderr)

    @unittest.skipIf(b"__asan_init" in BENCHJIT.read_bytes(), "qemu can't run a sanitizer")
    def test_the_workflow_fails_on_a_runner_that_lacks_its_isa(self):
        workflow = (SOURCE / ".github/workflows/isas.yml").read_text()
        step = textwrap.dedent(re.search(r"(?s)- name: Check.*?run: \|\n(.*?)\n      - ", workflow)[1])
        (self.folder / "reports").mkdir()
        (self.folder / "ci").write_text("3:1")
        script = f'benchjit() {{ qemu-x86_64 -cpu Nehalem "{BENCHJIT}" "$@"; }}\n{step}'
        for isa, status, summary in [("sse41", 0, "1 passed"), ("avx2", 1, "1 couldn't run here")]:
            variables = {**os.environ, "ISA": isa, "GITHUB_STEP_SUMMARY": isa}
            self.execute("bash", "-ec", script, status=status, env=variables)
            self.assertIn(summary, (self.folder / isa).read_text().replace("\\", ""))


class LateCrashes(CommandTest):
    def plugin(self, addition, in_create=""):
        source = (SOURCE / "driver/plugins/example.c").read_text()
        source = re.sub(r"(create\(const benchjit_problem[^{]*\{)", lambda found: found[1] + in_create, source)
        headers = "".join(f"#include <{name}.h>\n" for name in ("pthread", "stdlib", "unistd"))
        self.execute("cc", "-shared", "-fPIC", "-pthread", f"-I{SOURCE}/driver/plugins", "-xc", "-", "-o", "late.so",
                     input=f"{headers}{addition}\n{source}")
        return "./late.so"

    def assert_every_format_shows_the_crash(self, cause):
        [failure] = [each for each in self.load("r.json")["results"] if each["status"] == "failed"]
        self.assertEqual((failure["backend"], failure["violations"][0]["kind"]), ("./late.so", "crash"))
        self.assertRegex(failure["reason"], cause)
        suites = ElementTree.fromstring(self.benchjit("report", "r.json", "--format=junit").stdout)
        self.assertEqual(suites.find(".//failure").get("type"), "crash")
        for format_name, shown in [("html", "1 failed"), ("markdown", "1 failed"), ("csv", ",failed,")]:
            self.assertIn(shown, self.benchjit("report", "r.json", f"--format={format_name}").stdout)
        self.assertIn("1 failed result", self.benchjit("report", "r.json", "--format=gbench").stderr)
        self.benchjit("merge", "r.json", status=1)

    def test_a_thread_that_crashes_during_a_later_problem(self):
        late = self.plugin("static void* die(void* unused) { usleep(300000); abort(); }",
                           "pthread_t thread; pthread_create(&thread, 0, die, 0);")
        self.benchjit("--json=r.json", f"--backend={late}", "--mode=R", "9:1", "--backend=jit", "--mode=P",
                      "--fix-times-per-prb=2000", "--threads=1", "2000000:1", status=1)
        self.assert_every_format_shows_the_crash("SIGABRT")

    def test_a_destructor_that_crashes_only_once_the_kernel_has_run(self):
        source = (SOURCE / "driver/plugins/example.c").read_text().replace("slope * x[i];", "(has_run = 1, slope * x[i]);")
        ending = "__attribute__((destructor)) static void die(void) { if (has_run) __builtin_trap(); }"
        self.execute("cc", "-shared", "-fPIC", f"-I{SOURCE}/driver/plugins", "-xc", "-", "-o", "late.so",
                     input=f"static int has_run;\n{source}{ending}")
        self.benchjit("--json=r.json", "--backend=jit,./late.so", "99:1", status=1)
        self.assert_every_format_shows_the_crash("SIGILL.*destructors")

    def test_a_destructor_that_crashes(self):
        for addition in ("__attribute__((destructor)) static void die(void) { abort(); }",
                         "__attribute__((constructor)) static void start(void) { atexit(abort); }"):
            late = self.plugin(addition)
            self.benchjit("--json=r.json", f"--backend=jit,{late}", "9:1", status=1)
            self.assert_every_format_shows_the_crash("SIGABRT.*destructors")
            found = json.loads(self.benchjit("ab", "jit", late, "--json=-", "9:1", status=1).stdout)
            self.assertEqual(len(found["newly_failing"]), 1)
