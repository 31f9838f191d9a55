"""What the benchmarks share: running benchjit for its report, and printing Markdown tables."""
import json
import pathlib
import statistics
import subprocess

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/benchjit"


def results_of(*arguments, command=(), may_fail=(), env=None):
    """Ends the benchmark if the run fails, but for wrong results of the backends `may_fail`."""
    done = subprocess.run([PROGRAM, *command, "--json=-", *map(str, arguments)], capture_output=True, text=True, env=env)
    results = json.loads(done.stdout)["results"] if done.returncode in (0, 1) else []
    failed = {result["backend"] for result in results if result["status"] == "failed"}
    if done.returncode != 0 and not (failed and failed <= set(may_fail)):
        causes = [line for line in done.stderr.splitlines() if "PASSED" not in line and not line.startswith("perf,")]
        raise SystemExit(f"benchjit {' '.join(map(str, arguments))} exited with {done.returncode}:\n" + "\n".join(causes))
    return results


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*titles):
    print()
    row(*titles)
    row("---", *["--:"] * (len(titles) - 1))


def heading(text):
    print(f"\n## {text}", flush=True)


def mean_ratio(ratios):
    ratios = list(ratios)
    return f"{statistics.geometric_mean(ratios):.2f}x" if ratios else "-"
