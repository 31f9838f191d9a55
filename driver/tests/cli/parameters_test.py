"""Our kernels and the reference agree at extreme and odd parameters."""
import random
import struct

from command_line import CommandTest

SIZES = "0 1e-45 4e-45 1e-41 2.3e-39 1.3e-38 1e-25 0.3 0.5 1 1.5 2 7 1e25 1e38 3.4028235e38".split()
TYPES = "f32 f32 f32 s32 s32 bf16 f16 s8 u8 f8_e5m2 f8_e4m3".split()
WITH_PARAMETERS = "clip elu hardsigmoid hardswish linear pow pow relu soft_relu swish".split()
WITHOUT_PARAMETERS = "abs exp gelu_erf gelu_tanh log logistic mish sqrt square tanh".split()
BINARY = "add sub mul div min max ge eq".split()
REDUCTIONS = "max min sum mul mean norm_lp_max norm_lp_sum norm_lp_power_p_max norm_lp_power_p_sum".split()

HARD_PROBLEMS = [
    "--reduction --alg=mul --attr-scales=src:common:0.3 4:1",
    "--reduction --alg=mul --sdt=s8 --attr-zero-points=src:common:100 40x9:40x1",
    "--reduction --alg=norm_lp_sum --p=2,4 --eps=-1,3e38 100:100 100x100:100x100",
    "--binary --sdt=s32:f32 --alg=div --attr-post-ops=pow:1:0.5 8:8",
    "--eltwise --alg=soft_relu --alpha=3e-45,-1e-45,2.3e-39 6000",
    "--eltwise --alg=hardsigmoid,hardswish,linear --alpha=-3e-45,1e-41 --beta=0,-3e37 6000",
    "--eltwise --dir=BWD_D --dt=f32,bf16 --alg=elu,pow --alpha=3.4e38,-3.4028235e38 --beta=2 6000",
]


class Problems(random.Random):
    def number(self):
        return self.choice(["", "-"]) + self.choice(SIZES)

    def function(self):
        algorithm = self.choice(WITH_PARAMETERS)
        parameters = [self.number(), self.number()]
        if algorithm == "clip":
            parameters.sort(key=float)
        return algorithm, *parameters

    def post_op(self):
        binary = f"{self.choice(BINARY)}:{self.choice(TYPES)}:per_tensor"
        return self.choice([":".join(self.function()), self.choice(WITHOUT_PARAMETERS), f"sum:{self.number()}", binary])

    def attributes(self):
        scales = "+".join(f"{tensor}:common:{self.number()}" for tensor in ("src", "dst") if self.random() < 0.3)
        return f"--attr-scales={scales} --attr-post-ops=" + "+".join(self.post_op() for _ in range(self.randrange(4)))

    def one_of_each(self):
        src, dst = self.choice(TYPES), self.choice(TYPES)
        function = "--dt={} --alg={} --alpha={} --beta={}".format(src, *self.function())
        norm = f"--p={self.choice(['1', '2', '3', '1.5', '100', '3e38'])} --eps={self.number()}"
        lnorm = f"--dt={src}:{dst} --eps={self.choice(SIZES[7:])} --flags={self.choice(['CH', 'GCH', 'CM'])}"
        return [
            f"--eltwise {function} {self.attributes()} 17x33",
            f"--eltwise {function} --dir=BWD_D 17x33",
            f"--binary --sdt={src}:{dst} --alg={self.choice(BINARY)} {self.attributes()} 17x33:17x33",
            f"--reorder --sdt={src} --ddt={dst} {self.attributes()} 17x33",
            f"--reduction --sdt={src} --alg={self.choice(REDUCTIONS)} {norm} {self.attributes()} 33x5:33x1",
            f"--softmax --sdt={src} --ddt={dst} {self.attributes()} 17x33",
            f"--lnorm {lnorm} {self.attributes()} 17x33",
            f"--lnorm {lnorm} --dir=BWD_DW 17x33",
            f"--prelu --sdt={src}:{dst} --dir={self.choice(['FWD_D', 'BWD_DW'])} 17x33:1x33",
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

    def test_random_problems_pass(self):
        for seed in (1, 2):
            problems = Problems(seed)
            statuses = self.statuses([line for _ in range(25) for line in problems.one_of_each()], seed)
            self.assertNotIn("failed", statuses)
            self.assertGreater(statuses.count("passed"), len(statuses) / 2)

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
