"""The kernels beside their peers and the memory limit."""
import collections
import dataclasses
import statistics

from common import heading, mean_ratio, results_of, row, table

OPERATIONS = ["prelu", "eltwise", "binary", "reorder", "reduction", "softmax", "lnorm"]
# The repro line's options that are the same throughout a table.
SETTINGS = ("--mode", "--threads", "--isa", "--backend", "--global-skip-impl", "--check-first")
SCALAR_IMPLS = ("ref", "simple")


@dataclasses.dataclass
class Case:
    """One problem: our result, and a peer's if there is one."""
    ours: dict
    peer: dict = None

    @property
    def label(self):
        return "`" + " ".join(word for word in self.ours["repro"].split() if not word.startswith(SETTINGS)) + "`"

    @property
    def workload(self):
        problem = self.ours["problem"]
        direction = "bwd " if problem.get("dir", "").startswith("BWD") else ""
        return direction + problem.get("sdt", problem.get("dt")).split(":")[0]

    @property
    def peer_runs(self):
        """'vector' for generated code, 'scalar' for the peer's plain C++, or None."""
        if "timing" not in self.peer:
            return None
        return "scalar" if self.peer["impl"].startswith(SCALAR_IMPLS) else "vector"

    @property
    def speed_up(self):
        return self.peer["timing"]["median_ns"] / self.ours["timing"]["median_ns"]

    @property
    def over_limit(self):
        return self.ours["timing"]["median_ns"] / self.ours["timing"]["limit_ns"]


def cases_of(*arguments, peer=None, env=None):
    """A peer may fail its check, which only leaves that case out. None of ours may."""
    results = results_of("--mode=F", f"--backend=jit,{peer}" if peer else "--backend=jit", *arguments, may_fail=[peer], env=env)
    return [Case(*pair) for pair in zip(results[::2], results[1::2])] if peer else [Case(result) for result in results]


def grouped(cases, key):
    groups = collections.defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def print_cases(title, cases):
    table(title, "impl", "time", "speed-up", "time over limit")
    for case in cases:
        row(case.label, case.ours["impl"], f"{case.ours['timing']['median_ns'] / 1000:.2f} µs",
            f"{case.speed_up:.2f}x" if case.peer and case.peer_runs else "-", f"{case.over_limit:.2f}x")


def listed_cases(name, peer, *settings):
    return cases_of(*settings, f"--batch=speed/{name}", peer=peer)


def random_cases(name, peer, *settings):
    """Each problem is checked after its timing."""
    results = results_of("--mode=F", f"--backend=jit,{peer}", *settings, f"--{name}", "--seed=1", "--count=150", "--budget=600",
                         "--check-first=false", command=["explore"], may_fail=[peer])
    pairs = grouped(results, lambda result: str(result["problem"])).values()
    return [Case(*pair[:2]) for pair in pairs if len(pair) > 1 and "timing" in pair[0]]


def against(peer, operations, threads, isa, cases_for):
    problems = "random problems" if cases_for is random_cases else "inputs/speed"
    heading(f"Against {peer} on {problems}: {isa} ISA, {threads} thread{'s' * (threads > 1)}")
    # A peer's scalar code would take most of the time, and has a table of its own.
    vector_only = "--global-skip-impl=" + ",".join(SCALAR_IMPLS)
    measured = {name: cases_for(name, peer, f"--threads={threads}", f"--isa={isa}", vector_only) for name in operations}
    table("operation", "speed-up", "by type", "worst", "under 0.9x", "time over limit", "only moving the bytes", "left out")
    worst = []
    for name, cases in measured.items():
        kinds = grouped(cases, lambda case: case.peer_runs)
        if not (vector := sorted(kinds["vector"], key=lambda case: case.speed_up)):
            continue
        by_type = ", ".join(f"{workload} {mean_ratio(case.speed_up for case in group)}"
                            for workload, group in sorted(grouped(vector, lambda case: case.workload).items()))
        row(name, mean_ratio(case.speed_up for case in vector), by_type, f"{vector[0].speed_up:.2f}x",
            f"{sum(case.speed_up < 0.9 for case in vector)} of {len(vector)}", mean_ratio(case.over_limit for case in vector),
            mean_ratio(case.speed_up * case.over_limit for case in vector), len(kinds[None]))
        worst += vector[:3]
    print_cases("worst cases", worst)


def against_scalar_code():
    heading("Against onednn where it runs scalar code, 1 thread")
    cases = cases_of("--threads=1", "--prelu", "--batch=prelu/speed_unusual_broadcasts", "--batch=speed/scalar", peer="onednn")
    table("operation", "cases", "speed-up", "worst")
    for name, group in grouped([case for case in cases if case.peer_runs == "scalar"], lambda case: case.ours["driver"]).items():
        row(name, len(group), mean_ratio(case.speed_up for case in group), f"{min(case.speed_up for case in group):.0f}x")


def library():
    heading("The library: the least that a call costs, and generating a kernel")
    table("operation", "a call on one element", "generating, median")
    for name, problem in zip(OPERATIONS, ["1:1", "--alg=relu 1", "1:1", "1", "1:1", "1x1", "1x1"]):
        call = cases_of("--threads=1", f"--{name}", *problem.split())[0].ours["timing"]["median_ns"]
        generated = results_of("--mode=I", "--threads=1", f"--batch=speed/{name}")
        row(name, f"{call:.0f} ns", f"{statistics.median(result['elapsed_ms'] for result in generated) * 1000:.0f} µs")


def wide():
    heading("PReLU's distance from the memory limit: other types, layouts, broadcasts and row lengths, 1 thread")
    cases = cases_of("--threads=1", "--prelu", "--batch=prelu/speed_wide")
    table("workload", "cases", "time over limit", "worst")
    for workload, group in sorted(grouped(cases, lambda case: case.workload).items()):
        ratios = [case.over_limit for case in group]
        row(workload, len(group), mean_ratio(ratios), f"{max(ratios):.2f}x")
    print_cases("worst cases", sorted(cases, key=lambda case: -case.over_limit)[:5])
