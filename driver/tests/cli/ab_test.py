"""benchjit ab, with real processes. How often its verdicts are right is for contest_test.cpp and the benchmarks."""
import json
import shutil
import signal
import subprocess
import time
import unittest

from command_line import BENCHJIT, SOURCE, TWO_CPUS, CommandTest, environment


class Ab(CommandTest):
    def plugin(self, flaw):
        name = f"./{flaw.replace(':', '_')}.so"
        self.execute("cc", "-shared", "-fPIC", "-O1", "-fopenmp", f'-DFLAW="{flaw}"', "-o", name,
                     SOURCE / "driver/harness/check/tests/unruly/unruly_plugin.c")
        return name

    def ab(self, old, new, *arguments, status=0):
        return json.loads(self.benchjit("ab", old, new, "--json=-", "--threads=1", *arguments, status=status).stdout)

    def test_three_times_the_work_is_slower_one_way_and_faster_the_other(self):
        right, slow = self.plugin("right"), self.plugin("dawdles_on:3000")
        [row] = self.ab(right, slow, "3000:1", status=1)["results"]
        self.assertEqual((row["verdict"], row["ratio"] > 1), ("slower", True))
        self.assertNotIn(".so", row["id"])
        text = self.benchjit("ab", "--format=markdown", slow, right, "--threads=1", "3000:1").stdout
        self.assertRegex(text, r"(?s)No regression: 0 slower, 1 faster.*above 1 is slower.*\| new / old \|")

    def test_a_side_that_fails_or_runs_less(self):
        right, tiring, choosy = self.plugin("right"), self.plugin("wrong_with_src_at:8"), self.plugin("declines:5")
        problems = ["--budget=0", "--threshold=100%", "5:1", "6:1"]
        self.assertEqual(len(self.ab(right, tiring, *problems, status=1)["newly_failing"]), 2)
        self.assertEqual(len(self.ab(tiring, tiring, *problems, status=1)["still_failing"]), 2)
        self.assertEqual(len(self.ab(tiring, right, *problems)["fixed"]), 2)
        self.assertRegex(self.ab(right, choosy, *problems, status=1)["missing"][0], "5:1$")
        self.ab(right, choosy, "--allow-missing", *problems)
        self.ab(choosy, right, *problems)

    def test_two_programs_run_every_driver_and_backend_that_is_named(self):
        (self.folder / "copy").symlink_to(BENCHJIT)
        rows = self.ab("./copy", BENCHJIT, "--budget=0", "--threshold=100%", "--isa=sse41", "--backend=jit,ref", '9:1_n"a b"', "--tail", "3")["results"]
        self.assertEqual([row["id"].split()[0] for row in rows][::len(rows) - 1], ["prelu", "tail"])
        self.assertIn("backend=ref", rows[1]["id"])
        self.assertGreaterEqual(min(row["runs"] for row in rows), 4)

    @unittest.skipUnless(TWO_CPUS, "it takes two CPUs")
    def test_bound_threads_leave_each_side_all_its_cpus(self):
        (self.folder / "counting").write_text(f'#!/bin/sh\nenv -i /usr/bin/nproc >>cpus\nexec "{BENCHJIT}" "$@"\n')
        (self.folder / "counting").chmod(0o755)
        self.benchjit("ab", "./counting", "./counting", "--budget=0", "--threshold=100%", "9:1", env=environment(OMP_PROC_BIND="true"))
        self.assertNotIn("1", (self.folder / "cpus").read_text().split())

    def program(self, name, body):
        """A script that stands for a benchjit program, which it has as $B."""
        (self.folder / name).write_text(f'#!/bin/sh\nB="{BENCHJIT}"\n{body}\n')
        (self.folder / name).chmod(0o755)
        return f"./{name}"

    def test_no_budget_is_too_small_to_find_a_much_slower_kernel(self):
        found = self.ab(self.plugin("right"), self.plugin("dawdles_on:3000"), "--budget=0", "3000:1", status=1)
        self.assertEqual((found["results"][0]["verdict"], found["summary"]["conclusion"]), ("slower", "regression"))

    def test_a_new_side_that_needs_a_weaker_check(self):
        lenient = self.program("lenient", 'exec "$B" --allow=signed-zero "$@"')
        found = self.ab(BENCHJIT, lenient, "--budget=0", "--threshold=100%", "9:1", status=1)
        self.assertEqual((found["less_checked"][0]["new_check"], found["summary"]["conclusion"]),
                         ("signed-zero", "weaker check"))

    def test_a_batch_on_standard_input_serves_both_sides(self):
        for sides in (["jit", "ref"], [BENCHJIT, BENCHJIT]):
            done = self.benchjit("ab", *sides, "--json=-", "--budget=0", "--threshold=100000%", "--batch=-", input="8:1\n9:1\n")
            self.assertEqual([row["id"].split()[-1] for row in json.loads(done.stdout)["results"]], ["8:1", "9:1"])

    def test_a_side_that_ran_nothing(self):
        right, idle = self.plugin("right"), self.plugin("declines:5")
        self.assertIn(f"{idle} ran nothing", self.benchjit("ab", idle, right, "5:1", status=2).stderr)
        self.assertIn("every problem was skipped",
                      self.benchjit("ab", right, idle, "--allow-missing", "5:1", status=2).stderr)

    def test_a_side_whose_process_ends_badly_after_a_clean_report(self):
        for ending, said in [("kill -SEGV $$", "SIGSEGV"), ("exit 1", "status 1")]:
            dying = self.program("dying", f'"$B" "$@"; {ending}')
            text = self.benchjit("ab", BENCHJIT, dying, "9:1", status=1).stdout
            self.assertRegex(text, f"(?s)its process ended with {said}.*1 newly failing")

    def test_a_late_crash_in_a_report_fails_its_own_problem(self):
        done = self.report("--threads=1", "8:1", "9:1")
        crash = {"id": "again", "status": "failed", "violations": [{"kind": "crash", "detail": "late"}]}
        done["results"].append({**done["results"][0], **crash})
        self.save("crashed.json", done)
        dying = self.program("dying", '[ -e crashed.json ] || exec "$B" "$@"; cat crashed.json; rm crashed.json; false')
        found = self.ab(BENCHJIT, dying, "--budget=0", "8:1", "9:1", status=1)
        self.assertEqual(found["newly_failing"], [done["results"][0]["id"]])

    def test_a_function_stands_against_every_isa_and_thread_count(self):
        arguments = ["--budget=0", "--threshold=100000%", "--isa=all", "--threads=1,2", "--allow=ulp:4",
                     "--eltwise", "--alg=exp", "--signature=scalar", "1000"]
        expected = [each["id"] for each in self.report(*arguments[2:])["results"]]
        for sides in (["jit", "libm.so.6:expf"], ["libm.so.6:expf", "jit"]):
            self.assertEqual([row["id"] for row in self.ab(*sides, *arguments)["results"]], expected)

    def test_an_interrupted_comparison_leaves_its_json(self):
        # The first call of a side is its check.
        for calls, timed in [(1, 0), (3, 1)]:
            marker = self.folder / f"stalled{calls}"
            stalling = self.program("stalling", f'echo >>calls{calls}; [ $(wc -l <calls{calls}) = {calls} ] && '
                                                f'touch {marker.name} && exec sleep 100\nexec "$B" "$@"')
            with subprocess.Popen([BENCHJIT, "ab", BENCHJIT, stalling, "--json=ab.json", "9:1"], cwd=self.folder,
                                  stdout=subprocess.DEVNULL) as run:
                while not marker.exists() and run.poll() is None:
                    time.sleep(0.01)
                run.terminate()
                self.assertEqual(run.wait(timeout=60), -signal.SIGTERM)
            found = self.load("ab.json")
            self.assertEqual((found["summary"]["conclusion"], len(found["results"])), ("incomplete", timed))

    def test_bad_input_names_its_cause(self):
        for arguments, cause in [(["jit"], "new is required"), (["jit", "ref"], "no problem was selected"),
                                 (["jit", "./absent.so", "1:1"], "absent.so"), (["jit", BENCHJIT, "1:1"], "one of each"),
                                 (["jit", "ref", "--backend=ref", "1:1"], "--backend can't"),
                                 (["jit", "ref", "--backend=jit", "1:1"], "--backend can't"),
                                 (["jit", "ref", "--mode=L", "1:1"], "no other --mode"),
                                 (["jit", "ref", "--budget=soon", "1:1"], "--budget"),
                                 ([shutil.which("false"), BENCHJIT, "1:1"], "gave no whole report"),
                                 (["jit", "ref", "--impl=none", "1:1"], "every problem was skipped")]:
            self.assertIn(cause, self.benchjit("ab", *arguments, status=2).stderr)
