"""The user's own tensors are used or refused, and never lost."""
import array

from flawed import PluginTest

SUM = ["--reorder", "--attr-scales=src:common:3", "--attr-post-ops=sum:0.5"]


class TensorFiles(PluginTest):
    def give(self, name, *values):
        (self.folder / name).write_bytes(array.array("f", values).tobytes())

    def values(self, name):
        return list(array.array("f", (self.folder / name).read_bytes()))

    def test_a_prefix_that_matches_no_file(self):
        self.give("in.33.bin", 2)
        self.assertIn("there is no 'typo.1.bin' for src", self.benchjit("--buffer-prefix=typo", "2:1", status=2).stderr)
        self.assertIn("matches no file", self.benchjit("--buffer-prefix=in", "2:1", "--eltwise", "2", status=2).stderr)

    def test_given_inputs_are_checked_in_every_mode_that_checks(self):
        self.give("in.1.bin", 12345, 1)
        plugin = self.prelu_plugin("""
            static void run(const benchjit_call* call) {
              if (*(const float*)call->src != 12345) prelu(call, SLOPE, call->dst);
            }""")
        for options in ([], ["--mode=F"], ["--mode=F", "--check-first=false"]):
            self.assert_wrong_values(self.report(f"--backend={plugin}", "--buffer-prefix=in", *options, "2:1", status=1)["results"])

    def test_a_sweep_takes_the_files_of_its_usual_problem(self):
        self.give("in.1.bin", *range(2063))
        self.assertEqual(self.report("--buffer-prefix=in", "--eltwise", "all/100001")["summary"]["passed"], 1)

    def test_a_dump_never_replaces_an_input_with_a_result(self):
        self.give("in.1.bin", 1, 2)
        self.give("in.17.bin", 10, 20)
        for problems in (["--dump-prefix=in", *SUM, "2"], ["--dump-prefix=./in", *SUM, "2"],
                         ["--softmax", "--dir=BWD_D", "1x2", "--dump-prefix=in", "--dir=FWD_D", "1x2"]):
            self.assertRegex(self.benchjit("--buffer-prefix=in", *problems, status=2).stderr, "would replace .*in.17.bin")
        self.benchjit("--buffer-prefix=in", "--dump-prefix=out", *SUM, "2")
        self.assertEqual([self.values(name) for name in ("in.17.bin", "out.17.before.bin", "out.17.bin")],
                         [[10, 20], [10, 20], [8, 16]])

    def test_nor_does_a_report(self):
        self.give("in.1.bin", 1, 2)
        library = self.compile("truth.so", "double truth(double x) { return x; }")
        for name, options in (("in.1.bin", ["--buffer-prefix=in"]), (library, ["--alg=custom", f"--reference={library}:truth"])):
            before = (self.folder / name).read_bytes()
            self.assertIn("would replace", self.benchjit(f"--json={name}", "--eltwise", *options, "2", status=2).stderr)
            self.assertEqual((self.folder / name).read_bytes(), before)

    def test_one_prefix_serves_both_where_nothing_is_lost(self):
        self.give("in.1.bin", -1, 2)
        self.benchjit("--buffer-prefix=in", "--dump-prefix=in", "--eltwise", "2")
        self.assertEqual((self.values("in.1.bin"), self.values("in.17.bin")), ([-1, 2], [0, 2]))

    def test_a_failure_under_a_sum_replays_from_its_dump(self):
        [first] = self.flawed("is_off_by_ulps=9", "--dump-prefix=bad", *SUM, "99")
        for _ in range(2):
            [again] = self.flawed("is_off_by_ulps=9", "--seed=5", "--buffer-prefix=bad", "--dump-prefix=bad", *SUM, "99")
            self.assertEqual(again["mismatches"], first["mismatches"])
