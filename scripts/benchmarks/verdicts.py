"""Measures how often `benchjit ab` cries wolf, and how often it finds a 10% slowdown of a single problem.

A trial compares a plugin with a byte-identical copy, and then with a build in which one problem of twenty takes 10%
longer. Alone, this takes the number of trials: python3 scripts/benchmarks/verdicts.py 10
"""
import contextlib
import json
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from common import PROGRAM, ROOT, heading, row, table

TRIALS = 100
BUDGET_SECONDS = 10
KERNELS = {"bound by memory": 0, "bound by arithmetic": 1}
# Cached problems, of 64 to 650 KB a tensor. Each has a number of channels of its own.
LAYERS = [("FWD_D", "abx", "1x{}x28x28", [32, 40, 64, 80]), ("FWD_D", "axb", "1x{}x41x41", [33, 48, 67, 96]),
          ("FWD_D", "aBx16b", "4x{}x14x14", [34, 56, 72, 88]), ("BWD_DW", "abx", "2x{}x16x16", [35, 44, 60, 84]),
          ("BWD_DW", "axb", "1x{}x24x24", [36, 52, 68, 92])]
PROBLEMS = [word for direction, tag, shape, channels in LAYERS
            for word in (f"--dir={direction}", f"--stag={tag}", *[f"{shape.format(c)}:1x{c}" for c in channels])]
SLOWED = [channels[1] for *_, channels in LAYERS]


def build_plugin(name, compute_bound, slowed_channels):
    subprocess.run(["c++", "-std=c++20", "-O2", "-shared", "-fPIC", "-fopenmp", f"-I{ROOT}/kernels/include",
                    f"-I{ROOT}/driver/plugins", f"-DCOMPUTE_BOUND={compute_bound}", f"-DSLOWED_CHANNELS={slowed_channels}",
                    pathlib.Path(__file__).with_name("slowed_plugin.cpp"), PROGRAM.parent / "kernels/libbenchjit_kernels.a",
                    "-o", name], check=True)


def ab(new):
    """The exit status, each problem's row, and the seconds taken."""
    start = time.monotonic()
    done = subprocess.run([PROGRAM, "ab", "./old.so", new, f"--budget={BUDGET_SECONDS}", "--json=-", "--threads=1", *PROBLEMS],
                          capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return done.returncode, json.loads(done.stdout)["results"], time.monotonic() - start


def print_row(kernel, trials):
    build_plugin("old.so", KERNELS[kernel], 0)
    for channels in SLOWED[:trials]:
        build_plugin(f"slowed-{channels}.so", KERNELS[kernel], channels)
    alarms, same, finds, ratios, seconds = 0, [], 0, [], []
    for trial in range(trials):
        shutil.copy("old.so", f"copy-{trial}.so")
        status, results, taken = ab(f"./copy-{trial}.so")
        alarms += status
        same += [result["verdict"] == "same" for result in results]
        channels = SLOWED[trial % len(SLOWED)]
        _, results, taken_slowed = ab(f"./slowed-{channels}.so")
        [slowed] = [result for result in results if result["id"].split(":1x")[-1].split("x")[0] == str(channels)]
        finds += slowed["verdict"] == "slower"
        ratios.append(slowed["ratio"])
        seconds += [taken, taken_slowed]
    row(kernel, f"{alarms} of {trials}", f"{statistics.mean(same):.0%}", f"{finds} of {trials}",
        f"{statistics.median(ratios):.3f}", f"{statistics.median(seconds):.1f} s")


def alarms_and_finds(trials=TRIALS):
    heading("The verdicts of `ab`")
    table("kernel", "a copy: exit 1", "its problems `same`", "the slowed problem `slower`", "its ratio", "median time")
    for kernel in KERNELS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            print_row(kernel, trials)


if __name__ == "__main__":
    alarms_and_finds(*map(int, sys.argv[1:]))
