"""Matmul beside its peers: quantized weights against ONNX Runtime, and dense ones against oneDNN."""
import os

from common import heading, mean_ratio, row, table
from kernels import Case, cases_of, print_cases, random_cases

DENSE_TYPES = ["f32", "bf16", "f16", "u8:s8:s32"]
# The checks before timing would take longer than the timing. The one after it stays.
QUICKLY = ("--matmul", "--check-first=false")
# ONNX Runtime packs into memory from malloc. This gives it huge pages, as ours have.
HUGE_PAGES = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def speed_up(case: Case) -> float:
    return float(case.speed_up)


def summary_cells(cases: list[Case]) -> tuple[str, ...]:
    timed = [case for case in cases if case.peer_runs == "vector"]
    worst = min(timed, key=speed_up, default=None)
    return (f"{len(timed)} of {len(cases)}", mean_ratio(case.speed_up for case in timed),
            f"{worst.speed_up:.2f}x at `{worst.ours['problem']['desc']}`" if worst else "-",
            mean_ratio(case.over_limit for case in cases))


def quantized(isas: list[str]) -> None:
    heading("Quantized weights in groups of 32, with --dynamic-quant=32, for 1 to 8 rows, against onnxruntime")
    settings: dict[str, tuple[str, ...]] = {
        "4 bits, 1 thread": (), "4 bits, 2 threads": ("--threads=2",), "8 bits, 1 thread": ("--dt=f32:s8:f32",),
        "4 bits, 1 thread, ours cold and the peer's packed weights warm": ("--cold-cache=wei",)}
    if "avx2" in isas[:-1]:
        # ONNX Runtime takes no limit on its ISA.
        settings[f"4 bits, 1 thread, ours on avx2 and the peer on {isas[-1]}"] = ("--isa=avx2",)
    table("setting", "cases", "speed-up", "worst", "time over limit")
    measured = []
    for title, options in settings.items():
        measured.append(cases_of(*QUICKLY, "--threads=1", "--dt=f32:s4:f32", "--attr-scales=wei:per_ocic:f16:32x1",
                                 "--dynamic-quant=32", *options, "--batch=speed/matmul_quantized", peer="onnxruntime",
                                 env=HUGE_PAGES))
        row(title, *summary_cells(measured[-1]))
    print_cases(next(iter(settings)), measured[0])


def dense(isa: str) -> None:
    heading(f"Dense weights against onednn's generated code: {isa} ISA, 1 thread")
    table("shapes", "types", "weights", "cases", "speed-up", "worst", "time over limit")
    everything: list[Case] = []
    for shapes, title, tags in (("dense", "1 to 200 rows", ("any", "ab", "ba")), ("cubes", "256 to 1024 cubed", ("any", "ab"))):
        together: list[Case] = []
        for types in DENSE_TYPES:
            for tag in tags:
                cases = cases_of(*QUICKLY, "--threads=1", f"--isa={isa}", "--global-skip-impl=ref", f"--dt={types}",
                                 f"--wtag={tag}", f"--batch=speed/matmul_{shapes}", peer="onednn")
                row(title, types, tag, *summary_cells(cases))
                together += cases
        row(title, "all", "all", *summary_cells(together))
        everything += [case for case in together if case.peer_runs == "vector"]
    print_cases("worst cases", sorted(everything, key=speed_up)[:8])


def at_random() -> None:
    heading("Random products against onednn's generated code")
    table("setting", "cases", "speed-up", "worst", "time over limit", "under 0.9x")
    for isa, threads in (("native", 1), ("native", 2), ("avx2", 1)):
        cases = random_cases("matmul", "onednn", f"--threads={threads}", f"--isa={isa}", "--global-skip-impl=ref")
        behind = sum(speed_up(case) < 0.9 for case in cases if case.peer_runs == "vector")
        row(f"{isa} ISA, --threads={threads}", *summary_cells(cases), behind)
