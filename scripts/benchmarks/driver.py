"""How soon the driver answers: whole batch files beside benchdnn, and the time that a measurement takes to settle."""
import os
import re
import statistics
import subprocess
import time

from common import PROGRAM, heading, results_of, row, table

# benchdnn 3.13 isn't packaged. These are its seconds for one ISA on two threads of a Zen 5 (for PReLU, the better of that
# and an Ice Lake), and how many of each file's problems it ran where it skips those that we run.
BENCHDNN = {
    "test_prelu_ci": (0.25, None),
    "test_prelu_all": (1224, None),
    "eltwise/test_eltwise_ci": (0.4, 1576),
    "binary/test_binary_ci": (1.2, 4208),
    "reorder/test_reorder_ci": (1.3, 3930),
    "reduction/test_reduction_ci": (2.1, 6624),
    "softmax/test_softmax_ci": (1.9, 4416),
    "lnorm/test_lnorm_ci": (115, 7680),
}


def timed_run(arguments):
    """Seconds, the largest process's peak memory in MB, and how many results passed."""
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, *arguments], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"benchjit {' '.join(arguments)} failed: {output[-500:]}")
    return seconds, usage.ru_maxrss / 1000, int(re.search(r"^tests:\d+ passed:(\d+)", output, re.M)[1])


def against_benchdnn(inputs):
    heading("The driver against benchdnn: one ISA, every check on, 2 threads")
    if inputs is None:
        print("\nLeft out: pass --benchdnn-inputs, a folder with oneDNN's batch files.")
        return
    table("batch file", "problems run", "time", "peak memory", "benchdnn", "speed-up")
    for name, (their_seconds, their_problems) in BENCHDNN.items():
        runs = 5 if their_seconds < 10 else 1
        arguments = ["--" + name.split("_")[1], "--threads=2", f"--batch={inputs / name}"]
        seconds, megabytes, problems = sorted(timed_run(arguments) for _ in range(runs))[runs // 2]
        speed_up = their_seconds / seconds * (problems / their_problems if their_problems else 1)
        row(f"`{name.split('/')[-1]}`", problems, f"{seconds:.3g} s", f"{megabytes:.0f} MB",
            f"{their_seconds} s" + (f" for {their_problems}" if their_problems else ""), f"{speed_up:.1f}x")


def settling():
    heading("Timing a cached problem, its check included, 1 thread")
    table("mode", "problems", "median time", "median interval", "within the aim")
    for mode, aim in [("F", 0.02), ("P", 0.01)]:
        results = results_of("--prelu", f"--mode={mode}", "--threads=1", "--dir=FWD_D,BWD_DW", "--stag=abx,axb",
                             "1x128x28x28:1x128", "1x256x14x14:1x256", "1x512x7x7:1x512", "16x64x8x8:1x64", "64x128:1x128")
        widths = [(t["ci95_ns"][1] - t["ci95_ns"][0]) / t["median_ns"] for t in (result["timing"] for result in results)]
        row(mode, len(results), f"{statistics.median(result['elapsed_ms'] for result in results):.0f} ms",
            f"{statistics.median(widths):.1%}", f"{sum(width <= aim for width in widths)} within {aim:.0%}")
