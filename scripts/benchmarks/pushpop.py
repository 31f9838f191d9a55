"""Aligned pushes and pops beside the customary unaligned ones."""
import collections
import statistics

from common import heading, results_of, row, table

SETS = ["ymm0-7", "ymm0-15", "zmm0-7", "zmm0-15", "zmm0-31"]


def list_against_naive():
    heading("Push and pop: `list` against `naive`, over every entry alignment")
    times = collections.defaultdict(dict)
    for result in results_of("--pushpop", "--mode=F", "--style=list,naive", *SETS):
        if result["status"] == "passed":
            problem = result["problem"]
            times[problem["desc"]][problem["style"], problem["align"]] = result["timing"]["median_ns"]
    table("registers", "`list`", "`naive`", "speed-up", "at the worst alignment")
    for registers, by_case in times.items():
        ours, naive = ([ns for (style, _), ns in by_case.items() if style == wanted] for wanted in ("list", "naive"))
        ratios = [slow / fast for fast, slow in zip(ours, naive)]
        row(f"`{registers}`", f"{statistics.mean(ours):.1f} ns", f"{statistics.mean(naive):.1f} ns",
            f"{statistics.geometric_mean(ratios):.2f}x", f"{min(ratios):.2f}x")
