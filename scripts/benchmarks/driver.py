"""How soon the driver answers: whole batch files beside benchdnn, and the time that a measurement takes to settle."""
import os
import statistics
import subprocess
import time

from common import PROGRAM, heading, results_of, row, table

# benchdnn 3.13 isn't packaged. These are its seconds for one ISA on two threads: the better of a Zen 5 and an Ice Lake.
BENCHDNN_SECONDS = {"test_prelu_ci": 0.25, "test_prelu_all": 1224}


def timed_run(arguments):
    """Seconds, the largest process's peak memory in MB, and the summary line."""
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE, text=True) as process:
        lines = process.stdout.read().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"benchjit {' '.join(arguments)} failed: {lines[-1:]}")
    return time.perf_counter() - start, usage.ru_maxrss / 1000, " ".join(lines[-1].split()[1:3])


def against_benchdnn(inputs):
    heading("The driver against benchdnn, every check on, 2 threads")
    if not inputs.exists():
        print("\nLeft out: pass --benchdnn-inputs, the folder of oneDNN's PReLU batch files.")
        return
    table("batch file", "ISAs", "results", "time", "peak memory", "benchdnn, one ISA", "speed-up")
    for name, isa, runs in [("test_prelu_ci", "native", 9), ("test_prelu_all", "native", 1), ("test_prelu_all", "all", 1)]:
        arguments = ["--prelu", "--threads=2", f"--isa={isa}", f"--batch={inputs / name}"]
        seconds, megabytes, summary = sorted(timed_run(arguments) for _ in range(runs))[runs // 2]
        row(f"`{name}`", isa, summary, f"{seconds:.3g} s", f"{megabytes:.0f} MB", f"{BENCHDNN_SECONDS[name]} s",
            f"{BENCHDNN_SECONDS[name] / seconds:.1f}x")


def settling():
    heading("Timing a cached problem, its check included, 1 thread")
    table("mode", "problems", "median time", "median interval", "within the aim")
    for mode, aim in [("F", 0.02), ("P", 0.01)]:
        results = results_of("--prelu", f"--mode={mode}", "--threads=1", "--dir=FWD_D,BWD_DW", "--stag=abx,axb",
                             "1x128x28x28:1x128", "1x256x14x14:1x256", "1x512x7x7:1x512", "16x64x8x8:1x64", "64x128:1x128")
        widths = [(t["ci95_ns"][1] - t["ci95_ns"][0]) / t["median_ns"] for t in (result["timing"] for result in results)]
        row(mode, len(results), f"{statistics.median(result['elapsed_ms'] for result in results):.0f} ms",
            f"{statistics.median(widths):.1%}", f"{sum(width <= aim for width in widths)} within {aim:.0%}")
