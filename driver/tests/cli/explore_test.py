"""explore: what it finds, how far it shrinks that, what it learns, and our own kernels under it."""
import json
import os
import re
import signal
import subprocess
import time

from command_line import BENCHJIT, BUILD
from flawed import FLAWED, OPERATIONS, UNRULY, PluginTest

# The square in f32 and plain layout, and nothing else. It leaves the last element as it was if FLAWED holds.
SQUARE = """
#include <stdlib.h>
#include <string.h>
#include "benchjit_plugin.h"
static size_t count, cols;
static void run(const benchjit_call* call) {
  const float* x = call->src;
  float* y = call->dst;
  for (int again = SLOW ? 20 : 1; again > 0; --again)
    for (size_t i = 0; i + (FLAWED) < count; ++i) ((volatile float*)y)[i] = x[i] * x[i];
}
static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  if (problem->driver != BENCHJIT_DRIVER_ELTWISE || strcmp(problem->algorithm, "square")) return "the square only";
  if (problem->direction == BENCHJIT_BACKWARD || problem->argument_count != 2 || problem->post_op_count) return "no more";
  if (problem->src->type != BENCHJIT_F32 || problem->src->block_count) return "plain f32 only";
  count = problem->src->bytes / 4;
  cols = (size_t)problem->src->dims[problem->src->rank - 1];
  kernel->run = run;
  return NULL;
}
const benchjit_plugin* benchjit_get_plugin(void) {
  static const benchjit_plugin plugin = {BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER, 0, create, 0};
  return &plugin;
}"""

FUNCTIONS = """
#include <stddef.h>
void add(float* y, const float* a, const float* b, size_t n) { for (size_t i = 0; i < n; ++i) y[i] = a[i] + b[i]; }
void add_one(float* y, const float* a, const float* b, size_t n) { for (size_t i = 0; i < n; ++i) y[i] = a[i] + *b; }
void relu(const float* x, float* y, size_t n) { for (size_t i = 0; i < n; ++i) y[i] = x[i] < 0 ? 0 : x[i]; }
void leaky(float* y, const float* x, size_t n, float alpha) {
  for (size_t i = 0; i < n; ++i) y[i] = x[i] < 0 ? x[i] * (alpha < 1 ? alpha : 1) : x[i];
}"""


class ExploreTest(PluginTest):
    def explore(self, *arguments, status=0, flaw=""):
        """The clock never ends these, so each is the same on any machine."""
        name, _, amount = flaw.partition("=")
        self.text = self.benchjit("explore", "--budget=280", "--json=r.json", *arguments, status=status,
                                  env={**os.environ, "FLAW": name, "AMOUNT": amount}).stdout
        return self.load("r.json")["results"]

    def failures(self, *arguments, **options):
        return [result for result in self.explore(*arguments, status=1, **options) if result["status"] == "failed"]

    def square(self, flawed="0", slow="0"):
        return "--backend=" + self.compile("square.so", SQUARE, f"-DFLAWED={flawed}", f"-DSLOW=({slow})")


class OwnKernels(ExploreTest):
    def test_random_problems_pass_on_every_isa(self):
        results = self.explore("--isa=all", "--threads=1,3", "--seed=1", "--count=3000")
        drivers = re.findall(r"--(\w+)\|", self.benchjit("--help").stdout.splitlines()[2].replace(" | ", "|"))
        self.assertEqual({result["driver"] for result in results}, set(drivers))
        repros = " ".join(result["repro"] for result in results)
        for part in ("--strides=", "--attr-post-ops=", "--attr-scales=", "--attr-zero-points=", "--inplace=true", "e-45", "16b"):
            self.assertIn(part, repros)

    def test_the_scalar_definition_passes_its_own_check(self):
        self.assertGreater(len(self.explore("--backend=ref", "--seed=2", "--count=500")), 400)


class Finding(ExploreTest):
    def test_rare_flaws_are_found_and_shrunk(self):
        for flaw, least, options in [("count%32==17", 17, ""), ("x==y&&count%16==5", 5, "--inplace=true"), ("cols>2000", 2001, ""),
                                     ("cols>2000&&cols%8==3", 2003, "")]:
            with self.subTest(flaw=flaw):
                [failure] = self.failures(self.square(flaw), "--count=400")
                self.assertRegex(failure["repro"], rf"square.so --alg=square --alpha=0 --beta=0 {options} ?\d+$")
                self.assertTrue(least <= int(failure["problem"]["desc"]) <= 2 * least)

    def test_flaws_that_need_a_type_a_layout_a_direction_or_a_size(self):
        for backend, flaw, repro in [(FLAWED, "wraps", "--sdt=s8:f32 1x1x"), (FLAWED, "sums_padding", r"--dir=BWD\S* --stag=a"),
                                     (FLAWED, "crashes_on_every_33rd", "so 1x1x33:1x1x1"),
                                     (FLAWED, "skips_empty_sums", " 0x1x1:1x1x1"),
                                     (OPERATIONS, "compares_in_f32", "--sdt=s32 --ddt=s32 --alg=max"),
                                     (OPERATIONS, "wraps_at_16_bits", r" 655\d\d")]:
            with self.subTest(flaw=flaw):
                [failure] = self.failures(backend, "--fail-fast", flaw=flaw)
                self.assertRegex(failure["repro"], repro)

    def test_each_function_that_fails_is_named_once(self):
        failures = self.failures(OPERATIONS, "--eltwise", "--count=300", flaw="loses_nan")
        self.assertCountEqual([failure["problem"]["alg"] for failure in failures], ["exp", "relu"])
        self.assertRegex(self.text, r"\d+ problems failed, and came down to 2 distinct failures")

    def test_a_hang_is_shrunk(self):
        [failure] = self.failures(self.square("({while(count>6)__asm__(\"\");0;})"), "--timeout=0.3", "--fail-fast")
        self.assertEqual((failure["violations"][0]["kind"], failure["problem"]["desc"]), ("hang", "7"))

    def test_sound_plugins_pass(self):
        for backend in (FLAWED, OPERATIONS, f"--backend={UNRULY}", f"--backend={BUILD}/example.so"):
            self.assertGreaterEqual(len(self.explore(backend, "--count=250")), 250)

    def test_the_batch_file_runs_by_itself(self):
        [failure] = self.failures(self.square("count%32==17"), "--seed=7", "--fail-fast", "-o", "found")
        [again] = self.report("--batch=found", status=1)["results"]
        self.assertEqual((again["repro"], again["mismatches"]["first"]), (failure["repro"], failure["mismatches"]["first"]))
        self.assertIn("--seed=7", again["repro"])

    def test_the_slowest_problems_are_those_with_the_cliff(self):
        backend = self.square(slow="count%2") + "," + self.compile("sound.so", SQUARE, "-DFLAWED=0", "-DSLOW=0")
        self.explore("--mode=F", backend, "--eltwise", "--alg=square", "--inplace=false", "--count=25", "-o", "slow", "9")
        lines = [line for line in self.text.splitlines() if "  benchjit --mode=F" in line]
        self.assertEqual((int(lines[0].split()[-1]) % 2, "slower" in lines[0]), (1, True))
        self.assertEqual(len(self.report("--batch=slow")["results"]), 2 * len(lines))


class Drawing(ExploreTest):
    def test_a_seed_gives_the_same_problems_and_another_gives_others(self):
        runs = [[result["id"] for result in self.explore(f"--seed={seed}", "--count=200")] for seed in (5, 5, 6)]
        self.assertEqual(runs[0], runs[1])
        self.assertLess(len(set(runs[0]) & set(runs[2])), 20)

    def test_it_learns_what_a_plugin_takes(self):
        self.explore(self.square(), "--count=600")
        self.assertRegex(self.text, r"--eltwise: 600 problems, from \S+ \(8 bytes\) to ")
        self.assertIn("  --alg: square\n", self.text)
        # Without learning, fewer than one in a thousand would run.
        self.assertLess(int(self.text.split(" s; ")[1].split()[0]), 30 * 600)

    def test_given_options_stay_fixed_and_choose_the_drivers(self):
        problems = [(result["driver"], result["problem"]["alg"], result["problem"]["sdt"])
                    for result in self.explore("--alg=max", "--sdt=bf16,s8", "--count=100")]
        self.assertEqual(set(problems), {("binary", "max", "bf16:bf16"), ("binary", "max", "s8:s8"), ("reduction", "max", "bf16"),
                                         ("reduction", "max", "s8")})

    def test_a_function_gets_only_what_it_can_be_told(self):
        library = self.compile("k.so", FUNCTIONS)
        self.explore(f"--backend={library}:relu", "--count=100")
        self.explore("--binary", f"--backend={library}:add(dst,src,src1,n)", "--count=100")
        self.explore("--binary", f"--backend={library}:add_one(dst,src,src1,n)", "--inplace=false", "--count=100", "4x9:1x1")
        [failure] = self.failures("--eltwise", f"--backend={library}:leaky(dst,src,n,alpha)", "--allow=nonfinite", "--count=200")
        self.assertGreater(float(failure["problem"]["alpha"]), 1)
        self.assertEqual((failure["problem"]["desc"], failure.get("passes_with")), ("1", None))


class Endings(ExploreTest):
    def test_nothing_ran(self):
        done = self.benchjit("explore", "--budget=0.2", self.square(), "--softmax", status=2)
        self.assertIn("the square only", done.stdout)

    def test_a_slow_problem_is_given_up_after_the_budget(self):
        backend = self.square("({int usleep(unsigned);usleep(200000);0;})")
        self.benchjit("explore", "--budget=0.01", "--timeout=0.5", "--alg=square", "--dt=f32", "--dir=FWD_I", "--tag=a", "--inplace=false",
                      "--attr-post-ops=", "--attr-scales=", "--attr-zero-points=", "--strides=", "--eltwise", "--json=r.json", backend, "1", status=2)
        self.assertEqual(self.load("r.json")["results"], [])

    def test_bad_input_names_its_cause(self):
        plugin = self.square()
        for arguments, cause in [(["--budget=soon"], "--budget"), (["--batch=ci"], "takes no --batch"), (["--mode=L"], "--mode=L"),
                                 (["--alg=nope"], "unknown algorithm"), (["--softmax", "--flags=C"], "--lnorm"),
                                 (["--softmax", "--axis=9"], "no problem fits"), (["--eltwise", "3", "4"], "one problem at most"),
                                 (["--backend=libm.so.6:f(dst,src,n)"], "name its driver"),
                                 (["-o", "y", "--json=./y"], "the same file"), ([plugin, "-o", "square.so"], "would replace the input")]:
            with self.subTest(arguments=arguments):
                self.assertIn(cause, self.benchjit("explore", *arguments, status=2).stderr)

    def test_an_interruption_keeps_the_report(self):
        process = subprocess.Popen([BENCHJIT, "explore", "--budget=200", "--json=-"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        start = os.read(process.stdout.fileno(), 1)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        report = json.loads(start + process.communicate()[0])
        self.assertEqual((process.returncode, report["summary"]["complete"]), (-signal.SIGINT, False))
