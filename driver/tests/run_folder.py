"""Runs a folder's tests. In CI, a skip that only this machine's hardware or a missing neighbour explains is fine, and
any other fails."""
import os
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

if __name__ == "__main__":
    outcome = unittest.TextTestRunner().run(unittest.defaultTestLoader.discover(sys.argv[1], "*_test.py"))
    for test, reason in outcome.skipped:
        print(f"Skipped {test}: {reason}", file=sys.stderr)
    unexpected = {reason for _, reason in outcome.skipped} - EXPECTED_SKIPS if os.environ.get("CI") else set()
    if unexpected:
        sys.exit(f"CI expects no skip for: {'; '.join(sorted(unexpected))}")
    sys.exit(0 if outcome.wasSuccessful() and outcome.testsRun > 0 else 1)
