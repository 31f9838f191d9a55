"""Measures how often `benchjit compare` cries wolf, and how often it finds a real 10% slowdown.

A trial runs three sides in turns, each run a process of its own: old, unchanged, and one in which every call
takes 10% longer. It merges each side's runs and compares the old side with the other two. Trials share no runs.
"""
import contextlib
import json
import os
import pathlib
import random
import statistics
import subprocess
import tempfile

from common import PROGRAM, ROOT, heading, row, table

TRIALS = 100
# How each run is timed, and the numbers of runs a side that are compared.
PROTOCOLS = {"--mode=F": [1], "--mode=F --fix-times-per-prb=400": [1, 3, 5, 10]}
SIDES = {"old": "0", "unchanged": "0", "slowed": "0.1"}
# Cached problems, of 64 to 650 KB a tensor.
CHANNELS = [32, 33, 40, 48, 56, 64, 67, 72, 80, 96]
PROBLEMS = [word for direction, tag, shape in [("FWD_D", "abx", "1x{}x28x28"), ("FWD_D", "axb", "1x{}x41x41"),
                                               ("FWD_D", "aBx16b", "4x{}x14x14"), ("BWD_DW", "abx", "2x{}x16x16"),
                                               ("BWD_DW", "axb", "1x{}x24x24")]
            for word in (f"--dir={direction}", f"--stag={tag}", *[f"{shape.format(c)}:1x{c}" for c in CHANNELS])]


def build_plugin():
    subprocess.run(["c++", "-std=c++20", "-O2", "-shared", "-fPIC", "-fopenmp", f"-I{ROOT}/kernels/include",
                    f"-I{ROOT}/driver/plugins", pathlib.Path(__file__).with_name("slowed_plugin.cpp"),
                    PROGRAM.parent / "kernels/libbenchjit_kernels.a", "-o", "slowed.so"], check=True)


def run_trials(timing, runs):
    build_plugin()
    for trial in range(TRIALS):
        for run in range(runs):
            for side in random.sample(list(SIDES), len(SIDES)):
                subprocess.run([PROGRAM, *timing.split(), "--threads=1", "--backend=./slowed.so",
                                f"--json={trial}-{side}-{run}.json", *PROBLEMS], stdout=subprocess.DEVNULL, check=True,
                               env={**os.environ, "SLOWDOWN": SIDES[side], "OMP_NUM_THREADS": "1"})


def compare(trial, side, runs):
    for each in ("old", side):
        subprocess.run([PROGRAM, "merge", *[f"{trial}-{each}-{run}.json" for run in range(runs)], "-o", each], check=True)
    done = subprocess.run([PROGRAM, "compare", "old", side, "--json=-"], capture_output=True)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr.decode())
    return done.returncode, json.loads(done.stdout)["results"]


def outcome(side, runs, right_verdict):
    """In how many trials compare exits 1, the share of problems with the right verdict, and their median ratio."""
    trials = [compare(trial, side, runs) for trial in range(TRIALS)]
    results = [result for _, each in trials for result in each]
    return (f"{sum(status for status, _ in trials)} of {TRIALS}",
            f"{statistics.mean(result['verdict'] == right_verdict for result in results):.0%}",
            f"{statistics.median(result['ratio'] for result in results):.3f}")


def print_rows(timing):
    for runs in PROTOCOLS[timing]:
        row(f"`{timing}`", runs, *outcome("unchanged", runs, "same"), *outcome("slowed", runs, "slower"))


def alarms_and_finds():
    heading("The verdicts of `compare`")
    table("timing", "runs a side", "unchanged: exit 1", "problems `same`", "ratio", "slowed: exit 1", "problems `slower`", "ratio")
    for timing, runs in PROTOCOLS.items():
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            run_trials(timing, max(runs))
            print_rows(timing)
