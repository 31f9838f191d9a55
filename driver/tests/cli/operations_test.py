"""The six newer operations: benchdnn's syntax and listings, worked examples, and our CI files on every ISA."""
import gzip
import json
import math
import struct
import unittest

from command_line import BENCHDNN, SOURCE, CommandTest
from tensors import pack, unpack

DRIVERS = ("eltwise", "binary", "reorder", "reduction", "softmax", "lnorm")


class Syntax(CommandTest):
    def test_a_repro_line_has_benchdnns_spelling_and_reads_back(self):
        for written, line in [
            ("--eltwise --mb=7 --alg=ELTWISE_RELU_USE_DST_FOR_BWD --alpha=0.50 2x3nfoo",
             '--eltwise --alg=relu_dst --alpha=0.5 --beta=0 7x3_n"foo"'),
            ("--binary --sdt=bf16 --alg=MUL 2x3x4:2", "--binary --sdt=bf16:bf16 --alg=mul 2x3x4:2x1x1"),
            ("--binary --attr-scales=dst:common:2*+src0:2:f32 --attr-post-ops=SUM:1:0+relu:0:0+add:f32:2:any+prelu:common 2:2",
             "--binary --attr-scales=src:2+dst:common:2 --attr-post-ops=sum+relu+add:f32:2+prelu 2:2"),
            ("--reorder --attr-post-ops=select:bf16.per_oc:per_tensor.axb+linear:1e+20 --runtime-dim-mask=3 2x3",
             "--reorder --sdt=f32 --ddt=f32 --stag=abx --dtag=abx --runtime-dim-mask=3 "
             "--attr-post-ops=select:bf16.per_oc:per_tensor.axb+linear:1e+20 2x3"),
            ("--softmax --alg=softmax_log 2x3", "--softmax --alg=LOGSOFTMAX 2x3"),
            ("--lnorm --flags=hcg --tag=tnc:any --eps=1e-5 2x3x4", "--lnorm --tag=tnc --flags=GCH --eps=1e-05 2x3x4"),
            ("--prelu --attr-deterministic=1 --attr-fpmath=BF16:true --attr-acc-mode=f32 --attr-scratchpad=user 2x3:1x3nfoo",
             '--prelu --attr-scratchpad=user --attr-fpmath=bf16:true --attr-acc-mode=f32 --attr-deterministic=true 2x3:1x3_n"foo"'),
        ]:
            self.assertEqual(self.listed(*written.split()), [line])
            self.assertEqual(self.listed(*line.split()), [line])

    def test_bad_input_names_its_cause(self):
        for arguments, cause in [
            ("--conv mb1ic1", "lacks benchdnn's conv driver"),
            ("--eltwise --alg=gelu 3", "which gelu is meant"),
            ("--eltwise --alpha=nan 3", "a number"),
            ("--eltwise 3:3", "DIMS"),
            ("--eltwise --tag=any 3", "can't be 'any'"),
            ("--eltwise --attr-post-ops=rleu 3", "did you mean relu?"),
            ("--eltwise --attr-post-ops=add 3", "ALGORITHM:TYPE"),
            (f"--eltwise --attr-post-ops={'+'.join(['relu'] * 33)} 3", "limit is 32"),
            ("--binary 2x3:2x4", "dimension 1"),
            ("--binary --attr-scales=src 2:2", "ARG:common[:VALUE"),
            ("--reorder --strides=3x1 2x3", "SRC:DST, where each is a list"),
            ("--reduction 2x3:2x2", "dimension 1 is 2, but must be 1 or 3"),
            ("--softmax --axis=2 2x3", "below the rank"),
            ("--lnorm --flags=X 2x3", "unknown flag 'X'"),
            ("--lnorm 4294967296x4294967296", "overflows"),
        ]:
            self.assertIn(cause, self.benchjit(*arguments.split(), status=2).stderr, arguments)

    def test_what_is_invalid_or_left_out_is_skipped_with_its_reason(self):
        for arguments, reason in [
            ("--eltwise --dt=f64 3", "not supported: f64"),
            ("--eltwise --attr-dropout=0.5 3", "not supported: dropout"),
            ("--eltwise --attr-rounding-mode=dst:stochastic 3", "not supported: stochastic rounding"),
            ("--reorder --ddt=s4 4", "not supported: 4-bit types"),
            ("--reorder --oflag=s8s8_comp:1 4", "not supported: --oflag"),
            ("--reorder --attr-scales=src:per_tensor:f32:1x2 4x4", "not supported: grouped scales"),
            ("--reorder --attr-scales=dst:mx:e8m0:1x32 4x32", "not supported: mx scales"),
            ("--reorder --strides=2x1: 2x3", "invalid case: "),
            ("--eltwise --alg=clip --alpha=1 3", "invalid case: clip with beta below alpha"),
            ("--eltwise --dir=BWD_D --attr-post-ops=relu 3", "invalid case: scales, zero points and post-ops are forward only"),
            ("--softmax --ddt=bf16 --inplace 2x3", "invalid case: in place with two types"),
        ]:
            result = self.report("--prelu", "1:1", *arguments.split())["results"][1]
            self.assertEqual((result["status"], result["reason"][:len(reason)]), ("skipped", reason))

    def test_dense_strides_are_a_layout(self):
        (self.folder / "in.1.bin").write_bytes(pack(range(6), "f32"))
        self.benchjit("--buffer-prefix=in", "--dump-prefix=out", "--reorder", "--strides=:1x2", "2x3")
        self.assertEqual(unpack((self.folder / "out.17.bin").read_bytes(), "f32"), [0, 3, 1, 4, 2, 5])


@unittest.skipUnless(BENCHDNN.exists(), "benchdnn's files aren't here")
class BenchdnnsFiles(CommandTest):
    def test_each_ci_file_gives_benchdnns_problems_and_its_invalid_cases(self):
        for driver in DRIVERS:
            with self.subTest(driver=driver), gzip.open(BENCHDNN / f"listings/test_{driver}_ci.txt.gz", "rt") as listing:
                outcomes, lines = zip(*(line.rstrip("\n").split(" ", 1) for line in listing))
                batch = [f"--{driver}", f"--batch={BENCHDNN}/inputs/{driver}/test_{driver}_ci"]
                self.assertEqual(self.listed(*batch), list(lines))
                results = self.report("--mode=I", "--backend=ref", *batch)["results"]
                for outcome, result in zip(outcomes, results):
                    reason = result.get("reason", "")
                    if not reason.startswith("not supported"):
                        self.assertEqual(reason.startswith("invalid case"), outcome == "invalid", result["repro"])


def ulps_apart(a, b):
    places = [struct.unpack("<i", struct.pack("<f", abs(value)))[0] * (-1 if value < 0 else 1) for value in (a, b)]
    return abs(places[0] - places[1])


class WorkedExamples(CommandTest):
    def check(self, examples):
        isas = json.loads(self.benchjit("info", "--json=-").stdout)["host"]["isas"]
        for number, example in enumerate(examples):
            for arg, tensor in example["given"].items():
                (self.folder / f"in{number}.{arg}.bin").write_bytes(pack(self.numbers(tensor), tensor["type"]))
            for target in [["--backend=ref"]] + [[f"--isa={isa}"] for isa in isas]:
                with self.subTest(problem=example["problem"], target=target):
                    self.benchjit(*target, f"--buffer-prefix=in{number}", "--dump-prefix=out", *example["problem"].split())
                    # The run has held a kernel to its own bound, of which softmax's is the widest.
                    self.compare(example, 0 if example["exact"] or target == ["--backend=ref"] else 256)

    @staticmethod
    def numbers(tensor):
        return [float(value) if isinstance(value, str) else value for value in tensor["values"]]

    def compare(self, example, ulps):
        for arg, tensor in example["expected"].items():
            values = unpack((self.folder / f"out.{arg}.bin").read_bytes(), tensor["type"])
            for got, expected in zip(values, self.numbers(tensor), strict=True):
                if tensor["type"] == "f32" and math.isfinite(expected):
                    self.assertLessEqual(ulps_apart(got, expected), ulps, (got, expected))
                else:
                    self.assertEqual(str(got), str(expected))

    def test_faults_that_other_libraries_had(self):
        self.check(json.loads((SOURCE / "driver/tests/cases/operation_values.json").read_text()))

    def test_attributes_and_gradients(self):
        def example(problem, given, expected, exact=True):
            def tensors(by_arg):
                return {arg: dict(zip(("type", "values"), each if isinstance(each, tuple) else ("f32", each))) for arg, each in by_arg.items()}
            return {"problem": problem, "exact": exact, "given": tensors(given), "expected": tensors(expected)}

        self.check([
            example("--reorder --sdt=u8 --ddt=s8 --attr-scales=src:per_dim_0+dst:common:0.5 "
                    "--attr-zero-points=src:common:10+dst:common:-3 2",
                    {1: ("u8", [14, 0]), 4097: [2, 0.25]}, {17: ("s8", [13, -8])}),
            example("--binary --alg=mul --attr-post-ops=sum:2:1+prelu:per_oc+select:f32 1x3:1x1",
                    {1: [1, -2, 3], 2: [4], 17: [5, 2, 0], 65569: [9, 0.5, 9], 98306: [7], 98307: ("s8", [1, -1, 0])},
                    {17: [12, -3, 7]}),
            example("--binary --sdt=s32 --ddt=s32 1:1", {1: ("s32", [2**30 + 1]), 2: ("s32", [2])}, {17: ("s32", [2**30 + 3])}),
            example("--softmax --attr-scales=src:common:8 1x2", {1: [3, 3]}, {17: [4, 4]}, exact=False),
            example("--softmax --dir=BWD_D 1x2", {17: [0.25, 0.75], 145: [4, 8]}, {129: [-0.75, 0.75]}),
            example("--reduction --alg=norm_lp_sum --p=2 --eps=11 2:1", {1: [3, -4]}, {17: [6]}, exact=False),
            example("--lnorm --flags=CH --eps=3 1x2", {1: [1, 3], 51: [2, 4], 52: [10, 20]}, {17: [9, 22], 49: [2], 50: [1]}, exact=False),
            example("--lnorm --dir=BWD_DW --flags=CH --eps=3 1x2", {1: [1, 3], 49: [2], 50: [1], 51: [2, 4], 145: [8, 2]},
                    {129: [1.5, -1.5], 255: [-4, 1], 256: [8, 2]}, exact=False),
        ])


class Property(CommandTest):
    def test_our_ci_files_pass_on_every_isa(self):
        files = [word for driver in DRIVERS for word in (f"--{driver}", f"--batch={driver}/{driver}_ci")]
        self.assertEqual({result["status"] for result in self.report("--isa=all", *files)["results"]}, {"passed"})
