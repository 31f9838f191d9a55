"""PReLU's results on every ISA: worked examples through tensor files, large problems, and older CPUs."""
import itertools
import json
import math
import shutil
import unittest

from command_line import BENCHJIT, SOURCE, CommandTest
from tensors import pack, unpack

KNOWN_FAULTS = SOURCE / "driver/tests/cases/prelu_values.json"
FILE_IDS = {"src": 1, "dst": 17, "weights": 33, "diff_src": 129, "diff_dst": 145, "diff_weights": 161}
INF, NAN = math.inf, math.nan


def case(desc, sdt="f32:f32", stag="abx:abx", options=(), **tensors):
    given = {name: values for name, values in tensors.items() if name in ("src", "weights", "diff_dst")}
    return {"desc": desc, "sdt": sdt, "stag": stag, "dir": "BWD_DW" if "diff_dst" in given else "FWD_D", "given": given,
            "options": options, "expected": {name: values for name, values in tensors.items() if name not in given}}


OWN_CASES = [
    case("5:5", src=[INF, -INF, 2, 7, NAN], weights=[0, -3, NAN, -INF, 1], dst=[INF, INF, 2, 7, NAN]),
    case("4:4", src=[0.0, -0.0, -5, 0.0], weights=[-1, 3, -0.0, INF], dst=[-0.0, -0.0, 0.0, NAN]),
    case("2:1", src=[2.0**-149, -(2.0**-126)], weights=[0.25], dst=[2.0**-149, -(2.0**-128)]),
    case("2x2:1x2", src=[-1, -2, -3, -4], weights=[10, 100], dst=[-10, -200, -30, -400]),
    case("1x3x2:1x3x1", stag="aBx8b:aBx8b", src=[-1, 1, -2, 2, -3, 3], weights=[2, 4, 8], dst=[-2, 1, -8, 2, -24, 3]),
    case("3:3", "bf16:f32", src=[-1, -1, 2.0**-133], weights=[1 + 2.0**-8, 1 + 3 * 2.0**-8, 1],
         dst=[-1, -1 - 2.0**-6, 2.0**-133]),
    case("3:3", "f16:f32", src=[-65504, -(2.0**-24), -3 * 2.0**-24], weights=[1.001, 0.5, 0.5],
         dst=[-INF, -0.0, -(2.0**-23)]),
    case("5:5", "s8:f32", src=[-7, -9, -128, -1, 0], weights=[0.5, 0.5, -2, INF, INF], dst=[-4, -4, 127, -128, 0]),
    case("2:1", "u8:s8", src=[0, 255], weights=[-3], dst=[0, 255]),
    case("3:3", "s32:s32", src=[2**30 + 1, -(2**25) - 1, -(2**31)], weights=[0, 5, -2],
         dst=[2**30 + 1, -5 * (2**25 + 1), 2**31 - 1]),
    case("2:1", "f64:f64", src=[-1 - 2.0**-52, 5e-324], weights=[4], dst=[-4 - 2.0**-50, 5e-324]),
    case("2:2", "s64:s64", src=[-(2**63), -(2**53) - 1], weights=[-1, 3], dst=[-(2**63), -3 * (2**53 + 1)]),
    case("4:4", src=[0.0, NAN, INF, 1], weights=[0.5, 2, 2, NAN], diff_dst=[6, 3, 3, INF],
         diff_src=[3, 6, 3, INF], diff_weights=[0, NAN, 0, 0]),
    case("1x2x2:1x2x1", src=[-1, -2, -3, 4], weights=[2, 3], diff_dst=[1, 1, 2, 2],
         diff_src=[2, 2, 6, 2], diff_weights=[-3, -6]),
    case("1x2x19:1x2x1", src=[-2] * 38, weights=[2, 3], diff_dst=[1] * 38,
         diff_src=[2] * 19 + [3] * 19, diff_weights=[-38, -38]),
    case("1x3x2:1x3x1", stag="axb:axb", src=[-1, -1, -2, -2, -3, -3], weights=[1, 2, 3], diff_dst=[1] * 6,
         diff_src=[1, 1, 2, 2, 3, 3], diff_weights=[-2, -4, -6]),
    case("2:1", options=["--inplace=true"], src=[-2, 1], weights=[0.5], diff_dst=[6, 7],
         diff_src=[3, 7], diff_weights=[-12]),
    case("2:1", "s8:s8", src=[-100, -100], weights=[1], diff_dst=[1, 1], diff_src=[1, 1], diff_weights=[-128]),
    case("0x2:1x2", src=[], weights=[1, 2], diff_dst=[], diff_src=[], diff_weights=[0, 0]),
]


def memory_order(dims, tag):
    """For each place in memory, the element's row-major position, or None for padding."""
    block = int(tag[3:-1]) if tag.startswith("aBx") else 1
    images, channels, pixels = dims[0], (dims + [1])[1], math.prod(dims[2:])
    if tag == "axb":
        block = channels
    places = itertools.product(range(images), range(0, channels, block), range(pixels), range(block))
    return [(n * channels + c + i) * pixels + x if c + i < channels else None for n, c, x, i in places]


class WorkedExamples(CommandTest):
    def laid_out(self, example, name, values, padding):
        side = 1 if name.endswith("weights") else 0
        dims, type_name, tag = (example[key].split(":")[side] for key in ("desc", "sdt", "stag"))
        order = memory_order([int(dim) for dim in dims.split("x")], tag)
        numbers = [float(value) if isinstance(value, str) else value for value in values]
        return pack([padding if place is None else numbers[place] for place in order], type_name), type_name

    def check(self, examples):
        isas = json.loads(self.benchjit("info", "--json=-").stdout)["host"]["isas"]
        targets = [["--backend=ref"]] + [["--backend=jit", f"--isa={isa}"] for isa in isas]
        for number, example in enumerate(examples):
            for name, values in example["given"].items():
                (self.folder / f"in{number}.{FILE_IDS[name]}.bin").write_bytes(self.laid_out(example, name, values, 77)[0])
            options = [f"--{key}={example[key]}" for key in ("dir", "sdt", "stag")] + list(example.get("options", []))
            for target in targets:
                with self.subTest(example=example, target=target):
                    self.benchjit(*target, *options, f"--buffer-prefix=in{number}", "--dump-prefix=out", example["desc"])
                    self.compare_dump(example)

    def compare_dump(self, example):
        for name, values in {**example["given"], **example["expected"]}.items():
            expected, type_name = self.laid_out(example, name, values, 77 if name in example["given"] else 0)
            got = (self.folder / f"out.{FILE_IDS[name]}.bin").read_bytes()
            # As text, any NaN is the same and the zeros differ. A sum may be either zero.
            text = (lambda value: str(value + 0)) if name == "diff_weights" else str
            self.assertEqual(list(map(text, unpack(got, type_name))), list(map(text, unpack(expected, type_name))), name)

    def test_our_own(self):
        self.check(OWN_CASES)

    def test_faults_that_other_libraries_had(self):
        self.check(json.loads(KNOWN_FAULTS.read_text()))

    def test_a_file_of_the_wrong_size_is_refused_with_both_sizes(self):
        (self.folder / "in.1.bin").write_bytes(bytes(10))
        self.assertRegex(self.benchjit("--buffer-prefix=in", "3:1", status=2).stderr, "10 bytes.* 12 bytes")

    def test_data_follows_the_seed_and_the_problem_alone(self):
        def source(*arguments):
            self.benchjit("--dump-prefix=out", *arguments, "7x90000:1")
            return (self.folder / "out.1.bin").read_bytes()

        self.assertEqual(source(), source("--threads=1", "--isa=sse41", "5x5:5"))
        self.assertNotEqual(source(), source("--seed=1"))


class Property(CommandTest):
    def test_problems_large_enough_to_stream_and_to_share_pass_on_every_isa(self):
        results = self.report("--isa=all", "--threads=1,3", "--batch=prelu/prelu_large")["results"]
        self.assertEqual({result["status"] for result in results}, {"passed"})


@unittest.skipUnless(shutil.which("qemu-x86_64"), "qemu-user isn't installed")
class OlderCpus(CommandTest):
    def test_each_finds_its_isas_and_passes_smoke(self):
        isas = ["sse41", "avx", "avx2"]
        for count, cpu in enumerate(("Penryn", "SandyBridge", "Haswell"), start=1):
            with self.subTest(cpu=cpu):
                self.execute("qemu-x86_64", "-cpu", cpu, BENCHJIT, "--json=r.json", "--isa=all", "--batch=smoke")
                results = self.load("r.json")["results"]
                self.assertEqual({result["isa"] for result in results if result["status"] == "passed"}, set(isas[:count]))

    def test_an_isa_that_the_cpu_lacks_is_skipped_with_the_reason(self):
        text = self.execute("qemu-x86_64", "-cpu", "Penryn", BENCHJIT, "--isa=sse41,avx2", "3:1", status=1).stdout
        self.assertRegex(text, r"0:PASSED .*\n1:SKIPPED \(this CPU lacks avx2\)")
