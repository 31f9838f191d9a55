"""Prints benchmark tables as Markdown."""
import argparse
import json
import pathlib
import subprocess

import commands
import driver
import kernels
import pushpop
import verdicts
from common import PROGRAM, ROOT, heading

NEIGHBOUR = ROOT.parent / "shared"
SLOW = "compare"


def existing(*paths):
    return [path for path in paths if path.exists()]


def tables(options, host):
    """Each table's name, the peer that it needs, and what prints it."""
    def each_shapes(table):
        return lambda: [table(shapes) for shapes in options.shapes]

    last_cache = max(host["caches"].values(), default=0)
    return {
        "onednn": ("onednn", each_shapes(lambda shapes: kernels.onednn(shapes, last_cache, threads=1))),
        "threads": ("onednn", each_shapes(lambda shapes: kernels.onednn(shapes, last_cache, threads=2))),
        "avx2": ("onednn", each_shapes(lambda shapes: kernels.onednn(shapes, last_cache, threads=1, isa="avx2"))),
        "scalar": ("onednn", kernels.onednn_scalar),
        "xnnpack": ("xnnpack", each_shapes(kernels.xnnpack)),
        "wide": (None, lambda: kernels.wide(last_cache)),
        "library": (None, kernels.library),
        "pushpop": (None, pushpop.list_against_naive),
        "settling": (None, driver.settling),
        "driver": (None, lambda: driver.against_benchdnn(options.benchdnn_inputs)),
        "commands": (None, commands.time_all),
        "compare": (None, verdicts.alarms_and_finds),
    }


def main():
    info = json.loads(subprocess.check_output([PROGRAM, "info", "--json=-"], stderr=subprocess.DEVNULL))
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    options = argparse.Namespace()
    known = tables(options, info["host"])
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(known)}; by default all but {SLOW}")
    parser.add_argument("--shapes", type=pathlib.Path, nargs="+", metavar="FILE", help="batch files of layer shapes",
                        default=existing(NEIGHBOUR / "cases/speed_shapes", ROOT / "inputs/nets/all"))
    parser.add_argument("--benchdnn-inputs", type=pathlib.Path, default=NEIGHBOUR / "benchdnn/inputs", metavar="FOLDER",
                        help="oneDNN's tests/benchdnn/inputs/prelu")
    parser.parse_args(namespace=options)
    if unknown := set(options.tables) - set(known):
        parser.error(f"no table is named {', '.join(unknown)}")

    print(f"# {info['host']['cpu']}, {info['host']['cores']} cores, {info['host']['isas'][-1]}")
    for name in options.tables or [name for name in known if name != SLOW]:
        peer, print_table = known[name]
        if peer is None or any(backend["name"] == peer and backend["found"] for backend in info["backends"]):
            print_table()
        else:
            heading(f"Left out: {name}, since {peer} isn't available")


if __name__ == "__main__":
    main()
