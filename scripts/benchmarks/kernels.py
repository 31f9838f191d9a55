"""The PReLU kernels beside their peers and the memory limit."""
import collections
import dataclasses
import statistics

from common import heading, mean_ratio, results_of, row, table

LAYOUTS = ["abx", "axb", "aBx16b"]
WORKLOADS = {"FWD_D": ["f32", "bf16", "s8"], "BWD_DW": ["f32", "bf16"]}
WORST_SHOWN = 5


@dataclasses.dataclass
class Case:
    """One problem: our result, and a peer's if there is one."""
    ours: dict
    peer: dict = None

    @property
    def label(self):
        problem = self.ours["problem"]
        return f"`{problem['dir']} {problem['sdt']} {problem['stag']} {problem['desc']}`"

    @property
    def workload(self):
        problem = self.ours["problem"]
        return ("bwd " if problem["dir"] == "BWD_DW" else "fwd ") + problem["sdt"].split(":")[0]

    @property
    def layout(self):
        return self.ours["problem"]["stag"].split(":")[0]

    @property
    def speed_up(self):
        return self.peer["timing"]["median_ns"] / self.ours["timing"]["median_ns"]

    @property
    def over_limit(self):
        return self.ours["timing"]["median_ns"] / self.ours["timing"]["limit_ns"]

    @property
    def bytes(self):
        return self.ours["timing"]["input_bytes"] + self.ours["timing"]["output_bytes"]


def cases_of(*arguments):
    results = results_of("--prelu", "--mode=F", *arguments)
    if all(result["backend"] == "jit" for result in results):
        return [Case(result) for result in results]
    return [Case(*pair) for pair in zip(results[::2], results[1::2])]


def every_workload(shapes):
    arguments = ["--stag=" + ",".join(LAYOUTS)]
    for direction, types in WORKLOADS.items():
        arguments += [f"--dir={direction}", "--sdt=" + ",".join(f"{name}:f32" for name in types), f"--batch={shapes}"]
    return arguments


def grouped(cases, key):
    groups = collections.defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return groups


def print_worst(title, cases, badness, shown=WORST_SHOWN):
    table(title, "impl", "time", "speed-up", "time over limit")
    for case in sorted(cases, key=badness, reverse=True)[:shown]:
        row(case.label, case.ours["impl"], f"{case.ours['timing']['median_ns'] / 1000:.2f} µs",
            f"{case.speed_up:.2f}x" if case.peer and "timing" in case.peer else "-", f"{case.over_limit:.2f}x")


def print_speed_ups(cases):
    groups = {**grouped(cases, lambda case: case.workload), **grouped(cases, lambda case: case.layout), "all": cases}
    table("geometric mean", *groups)
    row("speed-up", *[mean_ratio(case.speed_up for case in group) for group in groups.values()])
    row("that of only moving the bytes",
        *[mean_ratio(case.speed_up * case.over_limit for case in group) for group in groups.values()])
    row("cases", *map(len, groups.values()))
    print(f"\nCases below 0.97x: {sum(case.speed_up < 0.97 for case in cases)}.")
    print_worst("worst cases", cases, lambda case: -case.speed_up)


def against(peer, title, arguments):
    """Prints the comparison with the peer's vector code, and returns every case."""
    heading(title)
    cases = cases_of(f"--backend=jit,{peer}", *arguments)
    left_out = [case for case in cases if case.peer["status"] != "passed" or is_scalar(case)]
    print_speed_ups([case for case in cases if case not in left_out])
    if left_out:
        print_left_out(left_out)
    return cases


def print_left_out(cases):
    """A row for each reason, shape and layout."""
    table("left out", "layout", "shape", "workloads")
    groups = grouped(cases, lambda case: (case.peer["reason"] or f"the peer ran {case.peer['impl']}", case.layout,
                                          case.ours["problem"]["desc"]))
    for key, group in sorted(groups.items()):
        row(*key, ", ".join(case.workload for case in group))


def is_scalar(case):
    return case.peer["status"] == "passed" and case.peer["impl"].startswith("ref")


def print_large(cases, last_cache):
    large = [case for case in cases if case.bytes > last_cache]
    if not large:
        return
    ratios = [case.over_limit for case in large]
    print(f"\nBeyond the last cache, {len(large)} cases take {mean_ratio(ratios)} of `limit_ns`, from {min(ratios):.2f}x to "
          f"{max(ratios):.2f}x; {sum(ratio > 1.1 for ratio in ratios)} are over 1.10x.")
    print_worst("furthest from the limit", large, lambda case: case.over_limit, 3)


def print_creation(cases):
    times = sorted(case.ours["timing"]["create_ns"] / 1000 for case in cases)
    print(f"\n`create_ns` is {statistics.median(times):.0f} µs in the median, and {times[-1]:.0f} µs at most.")


def library():
    heading("The library: the least that a call costs, and generating kernels one after another")
    table("one element", "a call")
    for case in cases_of("--threads=1", "--dir=FWD_D,BWD_DW", "1:1"):
        row(case.label, f"{case.ours['timing']['median_ns']:.1f} ns")
    print_creation(cases_of("--threads=1", "--fix-times-per-prb=1", *every_workload("prelu/speed_small_layers")))


def onednn(shapes, last_cache, threads, isa="native"):
    cases = against("onednn", f"Against oneDNN: {shapes.parent.name}/{shapes.name}, {isa} ISA, {threads} thread{'s' * (threads > 1)}",
                    [f"--threads={threads}", f"--isa={isa}", *every_workload(shapes)])
    print_large(cases, last_cache)
    print_creation(cases)


def onednn_scalar():
    heading("Against oneDNN where it runs scalar code, 1 thread")
    cases = cases_of("--backend=jit,onednn", "--threads=1", "--batch=prelu/speed_unusual_broadcasts")
    print_speed_ups([case for case in cases if is_scalar(case)])


def xnnpack(shapes):
    against("xnnpack", f"Against XNNPACK: {shapes.parent.name}/{shapes.name}, f32 `axb` forward, 1 thread",
            ["--threads=1", "--stag=axb", f"--batch={shapes}"])


def wide(last_cache):
    heading("Distance from the memory limit: other types, layouts, broadcasts and row lengths, 1 thread")
    cases = [case for case in cases_of("--threads=1", "--batch=prelu/speed_wide") if case.bytes <= last_cache]
    table("in cache", "cases", "geometric mean", "worst", "over 3x")
    for workload, group in sorted(grouped(cases, lambda case: case.workload).items()):
        ratios = [case.over_limit for case in group]
        row(workload, len(group), mean_ratio(ratios), f"{max(ratios):.2f}x", sum(ratio > 3 for ratio in ratios))
    print_worst("worst f32 cases", [case for case in cases if case.workload.endswith("f32")], lambda case: case.over_limit)
    print_worst("worst cases", cases, lambda case: case.over_limit)
