"""benchjit ab, with real processes. How often its verdicts are right is for contest_test.cpp and the benchmarks."""
import json
import shutil
import unittest

from command_line import BENCHJIT, SOURCE, CommandTest
from trust_test import TWO_CPUS, environment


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
        problems = ["--budget=0", "5:1", "6:1"]
        self.assertEqual(len(self.ab(right, tiring, *problems, status=1)["newly_failing"]), 2)
        self.assertEqual(len(self.ab(tiring, tiring, *problems, status=1)["still_failing"]), 2)
        self.assertEqual(len(self.ab(tiring, right, *problems)["fixed"]), 2)
        self.assertRegex(self.ab(right, choosy, *problems, status=1)["missing"][0], "5:1$")
        self.ab(right, choosy, "--allow-missing", *problems)
        self.ab(choosy, right, *problems)

    def test_two_programs_run_every_driver_and_backend_that_is_named(self):
        (self.folder / "copy").symlink_to(BENCHJIT)
        rows = self.ab("./copy", BENCHJIT, "--budget=0", "--isa=sse41", "--backend=jit,ref", '9:1_n"a b"', "--tail", "3")["results"]
        self.assertEqual([row["id"].split()[0] for row in rows][::len(rows) - 1], ["prelu", "tail"])
        self.assertIn("backend=ref", rows[1]["id"])
        self.assertEqual({row["verdict"] for row in rows}, {"inconclusive"})

    @unittest.skipUnless(TWO_CPUS, "it takes two CPUs")
    def test_bound_threads_leave_each_side_all_its_cpus(self):
        (self.folder / "counting").write_text(f'#!/bin/sh\nenv -i /usr/bin/nproc >>cpus\nexec "{BENCHJIT}" "$@"\n')
        (self.folder / "counting").chmod(0o755)
        self.benchjit("ab", "./counting", "./counting", "--budget=0", "9:1", env=environment(OMP_PROC_BIND="true"))
        self.assertNotIn("1", (self.folder / "cpus").read_text().split())

    def test_bad_input_names_its_cause(self):
        for arguments, cause in [(["jit"], "new is required"), (["jit", "ref"], "no problem was selected"),
                                 (["jit", "./absent.so", "1:1"], "absent.so"), (["jit", BENCHJIT, "1:1"], "one of each"),
                                 (["jit", "ref", "--backend=ref", "1:1"], "--backend can't"),
                                 (["jit", "ref", "--mode=L", "1:1"], "no other --mode"),
                                 (["jit", "ref", "--budget=soon", "1:1"], "--budget"),
                                 ([shutil.which("false"), BENCHJIT, "1:1"], "gave no whole report"),
                                 (["jit", "ref", "--impl=none", "1:1"], "every problem was skipped")]:
            self.assertIn(cause, self.benchjit("ab", *arguments, status=2).stderr)
