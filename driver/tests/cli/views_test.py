"""Tensors with gaps: rows with a pitch, and slices."""
import array

from flawed import PluginTest, seeds

# Forward square of a matrix. A test may replace the offset of an element, or add a statement for each row.
SQUARE = """
#include "benchjit_plugin.h"
static long rows, columns, pitch;
static void run(const benchjit_call* call) {
  const float* x = call->src;
  float* y = call->dst;
  for (long row = 0; row < rows; ++row) {
    for (long i = 0; i < COLUMNS; ++i) y[row * pitch + i] = x[row * SOURCE_PITCH + i] * x[row * SOURCE_PITCH + i];
    AFTER_ROW;
  }
}
static const char* create(const benchjit_problem* problem, benchjit_kernel* kernel) {
  rows = problem->src->dims[0];
  columns = problem->src->dims[1];
  pitch = problem->src->strides != 0 ? problem->src->strides[0] : columns;
  kernel->run = run;
  return 0;
}
const benchjit_plugin* benchjit_get_plugin(void) {
  static const benchjit_plugin plugin = {BENCHJIT_PLUGIN_VERSION, BENCHJIT_EVERY_DRIVER | FLAGS, 0, create, 0};
  return &plugin;
}"""
PITCHED = ["--eltwise", "--alg=square", "--strides=24x1", "--inplace=false,true", *seeds(3, "5x19", "300x23")]


class Views(PluginTest):
    def square(self, columns="columns", source_pitch="pitch", after_row="", flags="BENCHJIT_VIEWS"):
        return "--backend=" + self.compile("square.so", SQUARE, f"-DCOLUMNS={columns}", f"-DSOURCE_PITCH={source_pitch}",
                                           f"-DAFTER_ROW={after_row}", f"-DFLAGS={flags}")

    def test_a_tensor_file_holds_the_gaps(self):
        (self.folder / "in.1.bin").write_bytes(array.array("f", [1, 2, 3, 90, 4, 5, 6, 91]).tobytes())
        self.benchjit("--backend=ref", "--buffer-prefix=in", "--dump-prefix=out", "--reorder", "--strides=4x1:1x3", "2x3")
        written = array.array("f", (self.folder / "out.17.bin").read_bytes())
        self.assertEqual((len(written), list(written[0::3]), list(written[1::3])), (9, [1, 2, 3], [4, 5, 6]))

    def test_a_plugin_is_offered_them_only_if_it_asks(self):
        self.assertEqual(self.report(self.square(), *PITCHED)["summary"]["passed"], 12)
        self.assertIn("BENCHJIT_VIEWS", self.report(self.square(flags="0"), *PITCHED, status=2)["results"][0]["reason"])

    def test_a_plugin_that_ignores_a_pitch(self):
        self.assert_wrong_values(self.report(self.square(source_pitch="columns"), *PITCHED, status=1)["results"])

    def test_a_plugin_that_writes_into_a_gap(self):
        for flaw in ({"columns": "pitch"}, {"after_row": "y[row * pitch + columns] = 0"},
                     {"after_row": "if (row == rows - 1) y[rows * pitch - 1] = 1"}):
            for result in self.report(self.square(**flaw), *PITCHED, status=1)["results"]:
                self.assert_violation(result, "memory", "changed a gap between the elements of dst")

    def test_bandwidth_leaves_the_gaps_out(self):
        [result] = self.report(self.square(), "--mode=F", "--eltwise", "--alg=square", "--strides=1000x1", "5x19")["results"]
        self.assertEqual((result["timing"]["input_bytes"], result["timing"]["output_bytes"]), (380, 380))

    def test_import_keeps_strides(self):
        record = "onednn_verbose,v1,primitive,exec,cpu,{},jit,forward_inference,{},{},{},4x10,0.5"
        log = [record.format("softmax", "src:f32::blocked:ab:16x1:f0 dst:f32::blocked:ab::f0", "", "alg:softmax_accurate axis:1"),
               record.format("eltwise", "data:f32::blocked:ab:32x2:f0", "attr-post-ops:binary_add:f32:3:ab:12x1", "alg:eltwise_relu alpha:0 beta:0")]
        batch = self.benchjit("import", "-", input="\n".join(log)).stdout
        problems = [result["problem"] for result in self.report("--backend=ref", "--batch=-", input=batch)["results"]]
        self.assertCountEqual([(problem["strides"], problem.get("attr-post-ops")) for problem in problems],
                              [("16x1:", None), ("32x2", "add:f32:3:ab:12x1")])
