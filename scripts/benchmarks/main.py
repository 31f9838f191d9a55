"""Prints benchmark tables as Markdown."""
import argparse
import json
import pathlib
import subprocess

import commands
import driver
import functions
import kernels
import products
import pushpop
import verdicts
from common import PROGRAM, heading

SLOW = "compare"


def has_peer(info, peer):
    return any(backend["name"] == peer and backend["found"] for backend in info["backends"])


def tables(options, info):
    """Each table's name, the peer that it needs, and what prints it."""
    def against(peer, threads, isa, cases_for=kernels.listed_cases):
        return peer, lambda: kernels.against(peer, options.operations, threads, isa, cases_for)

    return {
        # It comes first, since a child's peak memory starts at that of this process, which grows.
        "driver": (None, lambda: driver.against_benchdnn(options.benchdnn_inputs)),
        "onednn": against("onednn", 1, "native"),
        "threads": against("onednn", 2, "native"),
        "avx2": against("onednn", 1, "avx2"),
        "avx2-threads": against("onednn", 2, "avx2"),
        "random": against("onednn", 1, "native", kernels.random_cases),
        "random-avx2": against("onednn", 1, "avx2", kernels.random_cases),
        "random-threads": against("onednn", 2, "native", kernels.random_cases),
        "scalar": ("onednn", kernels.against_scalar_code),
        "xnnpack": against("xnnpack", 1, "native"),
        "onnxruntime": against("onnxruntime", 1, "native"),
        "quantized": ("onnxruntime", lambda: products.quantized(info["host"]["isas"])),
        "dense": ("onednn", lambda: products.dense("native")),
        "dense-avx2": ("onednn", lambda: products.dense("avx2")),
        "random-matmul": ("onednn", products.at_random),
        "wide": (None, kernels.wide),
        "library": (None, kernels.library),
        "functions": (None, lambda: functions.errors_and_speeds(info["host"]["isas"][-1], has_peer(info, "onednn"), options.inputs)),
        "pushpop": (None, pushpop.list_against_naive),
        "settling": (None, driver.settling),
        "commands": (None, commands.time_all),
        "compare": (None, verdicts.alarms_and_finds),
    }


def main():
    info = json.loads(subprocess.check_output([PROGRAM, "info", "--json=-"], stderr=subprocess.DEVNULL))
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    options = argparse.Namespace()
    known = tables(options, info)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(known)}; by default all but {SLOW}")
    parser.add_argument("--operations", nargs="+", choices=kernels.OPERATIONS, default=kernels.OPERATIONS, metavar="NAME",
                        help="for the tables against peers")
    parser.add_argument("--benchdnn-inputs", type=pathlib.Path, metavar="FOLDER",
                        help="oneDNN's batch files, for the driver's table: PReLU's, and a folder for each other driver")
    parser.add_argument("--inputs", default="all", metavar="PROBLEM", help="for the functions' table: all, or all/N for a quicker one")
    parser.parse_args(namespace=options)
    if unknown := set(options.tables) - set(known):
        parser.error(f"no table is named {', '.join(unknown)}")

    print(f"# {info['host']['cpu']}, {info['host']['cores']} cores, {info['host']['isas'][-1]}")
    for name in options.tables or [name for name in known if name != SLOW]:
        peer, print_table = known[name]
        if peer is None or has_peer(info, peer):
            print_table()
        else:
            heading(f"Left out: {name}, since {peer} isn't available")


if __name__ == "__main__":
    main()
