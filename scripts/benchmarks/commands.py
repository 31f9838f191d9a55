"""Times start-up, listing, refusals, each driver, each subcommand and each format.

Each is timed on a small input and on a large one, and then on a tenth of the large, to show how time grows.
"""
import contextlib
import json
import pathlib
import random
import resource
import statistics
import subprocess
import tempfile
import time

from common import PROGRAM, heading, results_of, row, table

MOST_PROBLEMS = 1_000_000
MOST_RESULTS = 70_000
FORMATS = ["html", "markdown", "junit", "csv", "gbench"]


def seconds(*arguments, status=0, **options):
    """The median of as many runs as fit in a second, and of three at least."""
    times = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        done = subprocess.run([PROGRAM, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **options)
        times.append(time.perf_counter() - start)
        if done.returncode != status:
            raise SystemExit(f"benchjit {' '.join(arguments)} exited with {done.returncode}: {done.stderr.decode()}")
    return statistics.median(times)


def shown(span):
    return f"{span * 1000:.1f} ms" if span < 0.1 else f"{span:.2f} s"


def time_runs():
    table("command", "time")
    for arguments in ["--version", "info", "8x3x5:1x3x1", "--json=one.json 8x3x5:1x3x1", "--pushpop all", "--simd add",
                      "--tail 13", "--isa=all --batch=smoke", "--isa=all --batch=prelu/prelu_ci",
                      *[f"--isa=all --{driver} --batch={driver}_ci" for driver in ("pushpop", "simd", "tail")]]:
        row(f"`{arguments}`", shown(seconds(*arguments.split())))


def time_refusals():
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2_000_000 * 1024,) * 2)

    table("refused under `ulimit -v 2000000`", "time")
    for what, text in [("an include cycle", "--batch=bad"), ("a 100 MB line", "1x" * 50_000_000),
                       ("a 40-digit dimension", "9" * 40 + ":1")]:
        pathlib.Path("bad").write_text(text)
        row(what, shown(seconds("--batch=bad", status=2, preexec_fn=cap_memory)))


def write_batches(count):
    """The same number of problems, as a line each and as the product of options and shapes."""
    shapes = [f'{n % 7 + 1}x{n // 7 + 1}x14x14:1x{n // 7 + 1}x1x1_n"layer{n}"\n' for n in range(count)]
    pathlib.Path("lines").write_text("".join(f"--dir=BWD_DW --stag=axb {shape}" for shape in shapes))
    options = "--dir=FWD_D,BWD_DW --sdt=f32,bf16,f16,s8,u8 --stag=abx,axb,aBx8b,aBx16b,axb:abx\n"
    pathlib.Path("product").write_text(options + "".join(shapes[:count // 50]))
    call = "onednn_verbose,v1,primitive,exec,cpu,prelu,jit_uni,forward_training," \
           "data:f32::blocked:acdb::f0 wei:f32:a:blocked:acdb::f0,,,1x{0}x56x56:1x{0}x1x1,0.25\n"
    pathlib.Path("log").write_text("".join(call.format(n % 1000 + 1) for n in range(count)))


def write_reports(real, count):
    """Two reports of a real run's results, repeated under other names and with other noise."""
    for name in ("old.json", "new.json"):
        noise = random.Random(name)
        results = []
        for n in range(count):
            copy, at = divmod(n, len(real))
            model = real[at]
            timing = {**model["timing"], "median_ns": round(model["timing"]["median_ns"] * noise.uniform(0.99, 1.01), 3)}
            results.append({**model, "id": f"{model['id']} #{copy}", "timing": timing,
                            "problem": {**model["problem"], "name": f"copy{copy}"}})
        report = {"schema": 1, "results": results, "summary": {"complete": True}}
        pathlib.Path(name).write_text(json.dumps(report, separators=(",", ":")))


def time_growth(title, large, prepare, commands):
    times = {}
    sizes = (100, large // 10, large)
    for count in sizes:
        prepare(count)
        for command in commands:
            times.setdefault(command, []).append(seconds(*command.split()))
    table(title, *[f"{count:,}" for count in sizes], "growth for 10x")
    for command, (small, tenth, whole) in times.items():
        row(f"`{command}`", shown(small), shown(tenth), shown(whole), f"{whole / tenth:.1f}x")


def time_all():
    heading("Commands")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        time_runs()
        time_refusals()
        time_growth("problems", MOST_PROBLEMS, write_batches,
                    ["--mode=L --batch=product", "--mode=L --batch=lines", "--mode=L --match=.*layer1 --batch=product",
                     "--mode=L --shard=1/8 --batch=product", "--mode=L --json=out --batch=product", "import log"])
        real = results_of("--mode=F", "--isa=all", "--batch=nets/mtcnn")
        samples = statistics.mean(len(result["timing"]["samples_ns"]) for result in real)
        time_growth(f"results, of {samples:.0f} samples each", MOST_RESULTS, lambda count: write_reports(real, count),
                    ["compare old.json new.json", "compare new.json --baseline=isa=sse41", "merge old.json new.json -o out",
                     *[f"report new.json --format={name} -o out" for name in FORMATS]])
