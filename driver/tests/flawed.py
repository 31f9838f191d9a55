"""Runs plugins that have one flaw, and builds small ones of a test's own."""
import os

from command_line import BUILD, SOURCE, CommandTest, environment

FLAWED = f"--backend={BUILD}/driver/tests/flawed.so"
UNRULY = f"{BUILD}/driver/tests/unruly.so"
OPERATIONS = f"--backend={BUILD}/driver/tests/flawed_operations.so"
FORWARD = "2x11x13:1x11x1"  # A problem that the flawed PReLU takes.

# Forward PReLU in f32 with one slope. A test's own text defines `run`, and may define KERNEL and PLUGIN to set fields.
PRELU = """
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include "benchjit_plugin.h"
static size_t count;
static void prelu(const benchjit_call* call, float slope, float* y) {
  const float* x = (const float*)call->src;
  for (size_t i = 0; i < count; ++i) y[i] = x[i] > 0 ? x[i] : slope * x[i];
}
#define SLOPE (*(const float*)call->weights)
%s
#ifndef KERNEL
#define KERNEL
#endif
#ifndef PLUGIN
#define PLUGIN
#endif
static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  count = problem->src->bytes / sizeof(float);
  kernel->run = run;
  KERNEL;
  return NULL;
}
const benchjit_plugin* benchjit_get_plugin(void) {
  static benchjit_plugin plugin = {BENCHJIT_PLUGIN_VERSION, 0, 0, create, 0};
  PLUGIN;
  return &plugin;
}
"""


def seeds(count, *problem):
    """The arguments that run a problem on that many seeds."""
    return [word for seed in range(count) for word in (f"--seed={seed}", *problem)]


class PluginTest(CommandTest):
    def flawed(self, flaw, *arguments, status=1):
        """The results of the plugin for the six newer operations. A flaw may have an amount, as in `name=3`."""
        name, _, amount = flaw.partition("=")
        variables = {**os.environ, "FLAW": name, "AMOUNT": amount}
        return self.report(OPERATIONS, *arguments, status=status, env=variables)["results"]

    def compile(self, output, source, *options, language="c"):
        (self.folder / output).parent.mkdir(exist_ok=True)
        self.execute("c++" if language == "c++" else "cc", "-O1", "-shared", "-fPIC", f"-I{SOURCE}/driver/plugins",
                     f"-x{language}", "-", "-o", output, *options, input=source)
        return f"./{output}"

    def prelu_plugin(self, text, *options, output="mine.so", language="c"):
        return self.compile(output, PRELU % text, *options, language=language)

    def assert_wrong_values(self, results, tensor="dst"):
        self.assertTrue(results)
        for result in results:
            self.assertEqual(result["status"], "failed", result["repro"])
            self.assertEqual(result["mismatches"]["first"][0]["tensor"], tensor)
            self.assertFalse(result.get("violations"))

    def assert_violation(self, result, kind, detail):
        self.assertEqual((result["status"], result["violations"][0]["kind"]), ("failed", kind))
        self.assertRegex(result["violations"][0]["detail"], detail)


class UnrulyTest(CommandTest):
    def unruly(self, flaw, arguments, status=1, **variables):
        return self.report(f"--backend={UNRULY}", *arguments.split(), status=status, env=environment(FLAW=flaw, **variables))

    def reason(self, flaw, arguments):
        [failure] = self.unruly(flaw, arguments)["results"]
        return failure["reason"]
