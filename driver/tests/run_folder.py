"""Runs a folder's tests. In CI, a skip that only this machine's hardware or a missing neighbour explains is fine, and
any other fails."""
import concurrent.futures
import io
import os
import pathlib
import sys
import unittest

EXPECTED_SKIPS = {
    "benchdnn's files aren't here",
    "it takes two CPUs",
    "it takes two ISAs",
    "qemu can't run a sanitizer",
    "this CPU can't show it",
    "this is no git checkout",
}

# These compare times, so nothing runs beside them.
TIMED = {"ab", "broken_kernels", "checks", "figures", "manual", "matmul_peers", "packing", "screen"}


def run_file(path):
    """Whether its tests passed, and the reasons for which some were skipped."""
    text = io.StringIO()
    outcome = unittest.TextTestRunner(text).run(unittest.defaultTestLoader.discover(str(path.parent), path.name))
    skips = "".join(f"Skipped {test}: {reason}\n" for test, reason in outcome.skipped)
    print(f"{path.name}: {text.getvalue()}{skips}", end="", file=sys.stderr)
    return outcome.wasSuccessful() and outcome.testsRun > 0, {reason for _, reason in outcome.skipped}


if __name__ == "__main__":
    files = sorted(pathlib.Path(sys.argv[1]).glob("*_test.py"))
    timed = [path for path in files if path.name.removesuffix("_test.py") in TIMED]
    with concurrent.futures.ProcessPoolExecutor(2) as pool:
        outcomes = list(pool.map(run_file, [path for path in files if path not in timed]))
    outcomes += map(run_file, timed)
    unexpected = {reason for _, reasons in outcomes for reason in reasons} - EXPECTED_SKIPS
    if unexpected and os.environ.get("CI"):
        sys.exit(f"CI expects no skip for: {'; '.join(sorted(unexpected))}")
    sys.exit(0 if outcomes and all(passed for passed, _ in outcomes) else 1)
