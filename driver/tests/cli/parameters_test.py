"""Our kernels and the reference agree at extreme and odd parameters."""
import struct

from command_line import CommandTest

HARD_PROBLEMS = [
    "--reduction --alg=mul --attr-scales=src:common:0.3 4:1",
    "--reduction --alg=mul --sdt=s8 --attr-zero-points=src:common:100 40x9:40x1",
    "--reduction --alg=norm_lp_sum --p=2,4 --eps=-1,3e38 100:100 100x100:100x100",
    "--binary --sdt=s32:f32 --alg=div --attr-post-ops=pow:1:0.5 8:8",
    "--eltwise --alg=soft_relu --alpha=3e-45,-1e-45,2.3e-39 6000",
    "--eltwise --alg=hardsigmoid,hardswish,linear --alpha=-3e-45,1e-41 --beta=0,-3e37 6000",
    "--eltwise --dir=BWD_D --dt=f32,bf16 --alg=elu,pow --alpha=3.4e38,-3.4028235e38 --beta=2 6000",
]


def f32_bytes(*values):
    return struct.pack(f"{len(values)}f", *values)


class ParametersTest(CommandTest):
    def statuses(self, problems, seed):
        (self.folder / "batch").write_text("".join(line.replace(" ", " --reset ", 1) + "\n" for line in problems))
        return [each["status"] for each in self.report("--isa=all", f"--seed={seed}", "--batch=batch")["results"]]

    def pass_on(self, inputs, *problem):
        for number, values in inputs.items():
            (self.folder / f"in.{number}.bin").write_bytes(f32_bytes(*values))
        report = self.report("--isa=all", "--buffer-prefix=in", "--dump-prefix=out", *problem)
        self.assertEqual({each["status"] for each in report["results"]}, {"passed"})

    def result_for(self, inputs, *problem):
        """The first of the last ISA, after all have passed on these inputs."""
        self.pass_on(inputs, *problem)
        return struct.unpack_from("f", (self.folder / "out.17.bin").read_bytes())[0]

    def test_hard_problems_pass(self):
        for seed in (0, 1, 2):
            self.assertEqual(set(self.statuses(HARD_PROBLEMS, seed)), {"passed"})

    def test_a_root_is_finite_though_the_sum_with_eps_is_beyond_f32(self):
        norm = self.result_for({1: [1e19]}, "--reduction", "--alg=norm_lp_sum", "--p=2", "--eps=3e38", "1:1")
        self.assertAlmostEqual(norm / 2e19, 1, places=6)
        given = {1: [1e19], 49: [0], 50: [1e38]}
        self.assertAlmostEqual(self.result_for(given, "--lnorm", "--flags=G", "--eps=3e38", "1x1"), 0.5, places=6)

    def test_lnorm_may_overflow_and_underflow_on_the_way(self):
        forward = {1: [1e30, 2e29, 1, 2, 3], 49: [0], 50: [1e-18], 51: [0.1, 2, 1, 1, 1], 52: [0, -2e38, 0, 0, 0]}
        self.pass_on(forward, "--lnorm", "--flags=GCH", "--eps=0", "1x5")
        backward = {1: [1e30, 1], 49: [0], 50: [1], 51: [0.3, 0.3], 145: [7e-45, 0]}
        self.pass_on(backward, "--lnorm", "--dir=BWD_D", "--flags=C", "1x2")

    def test_hardswish_keeps_the_bits_of_a_subnormal_gate(self):
        result = self.result_for({1: [10000.75]}, "--eltwise", "--alg=hardswish", "--alpha=1e-45", "1")
        self.assertAlmostEqual(result / (10000.75**2 * 2**-149), 1, places=6)
