"""Two libraries in one run never work on each other's code or data."""
from flawed import PluginTest

CALLS_FOO = """
    float foo(float);
    static void run(const benchjit_call* call) { prelu(call, foo(SLOPE), call->dst); }"""


class Builds(PluginTest):
    def build_of_foo(self, folder, factor):
        source = f"float foo(float x) {{ return {factor} * x; }}"
        self.compile(f"{folder}/libfoo.so.0", source, "-Wl,-soname,libfoo.so.0")
        linking = ["-xnone", f"{folder}/libfoo.so.0", "-Wl,-rpath,$ORIGIN"]
        return self.prelu_plugin(CALLS_FOO, *linking, output=f"{folder}/plugin.so")

    def test_two_builds_of_a_library_that_both_need(self):
        right, wrong = self.build_of_foo("right", 1), self.build_of_foo("wrong", 2)
        self.assert_wrong_values(self.report(f"--backend={wrong}", "99:1", status=1)["results"])
        for arguments in ([f"--backend={right},{wrong}", "99:1"], [f"--backend={right}", "9:1", f"--backend={wrong}", "9:1"],
                          [f"--backend={right}", "9:1", "--mode=L", "9:1", "--mode=C", f"--backend={wrong}", "9:1"],
                          [f"--backend=./right/libfoo.so.0:foo,{wrong}", "99:1"]):
            said = self.benchjit(*arguments, status=2).stderr
            self.assertRegex(said, r"needs \S*wrong/libfoo.so.0, and would get \S*right/libfoo.so.0.*benchjit ab")
        self.assertIn("ewly failing", self.benchjit("ab", right, wrong, "99:1", status=1).stdout)

    def test_two_copies_of_one_build_may_share_a_run(self):
        found = self.report(f"--backend={self.build_of_foo('one', 1)},{self.build_of_foo('two', 1)}", "99:1")
        self.assertEqual(found["summary"]["passed"], 2)

    def test_two_builds_named_by_path_are_each_their_own(self):
        self.build_of_foo("right", 1)
        self.build_of_foo("wrong", 2)
        results = self.report("--backend=right/libfoo.so.0:foo,wrong/libfoo.so.0:foo", "--signature=scalar", "--eltwise",
                              "--alg=linear", "--alpha=1", "--allow=nonfinite", "99", status=1)["results"]
        self.assertEqual([result["status"] for result in results], ["passed", "failed"])


class Variables(PluginTest):
    def pair(self, declaration, factors, *options):
        text = declaration + """
            static void run(const benchjit_call* call) {
              const float* volatile factor = &factors[0];
              prelu(call, *factor * SLOPE, (float*)call->dst);
            }"""
        return "--backend=" + ",".join(
            self.prelu_plugin(text, f"-DFACTOR={factor}", "-std=c++17", *options, output=f"{place}.so", language="c++")
            for place, factor in enumerate(factors))

    def test_an_inline_variable_that_differs_or_can_change(self):
        for declaration, factors in (("inline constexpr float factors[]{FACTOR};", (1, 2)),
                                     ("inline float factors[]{FACTOR};", (1, 1))):
            said = self.benchjit(self.pair(declaration, factors), "99:1", status=2).stderr
            self.assertRegex(said, "both define the C\\+\\+ variable factors.*-fno-gnu-unique")

    def test_the_remedy_that_the_message_names(self):
        backends = self.pair("inline constexpr float factors[]{FACTOR};", (1, 2), "-fno-gnu-unique")
        results = self.report(backends, "99:1", status=1)["results"]
        self.assertEqual([result["status"] for result in results], ["passed", "failed"])

    def test_a_constant_that_is_the_same_in_both(self):
        self.benchjit(self.pair("inline constexpr float factors[]{FACTOR};", (1, 1)), "99:1")
