"""The worst error and the speed of exp, log and tanh: ours, oneDNN's, glibc's libmvec's and SLEEF's."""
from common import heading, results_of, row, table

ALGORITHMS = ["exp", "log", "tanh"]
ELEMENTS = 4096
# For each ISA: its registers, their lanes, and the letter for it in the names of the x86 vector function ABI.
VECTORS = {"sse41": ("xmm", 4, "b"), "avx": ("ymm", 8, "c"), "avx2": ("ymm", 8, "d"), "avx512_core": ("zmm", 16, "e"),
           "avx512_core_vnni": ("zmm", 16, "e"), "avx512_core_bf16": ("zmm", 16, "e")}


def error_text(accuracy):
    wrong = f", {accuracy['wrong']:,} past the bound" if accuracy["wrong"] else ""
    return f"{accuracy['max_ulp']:.4g} ulp{wrong}"


def errors_and_speeds(isa, has_onednn, inputs):
    heading(f"Functions of f32: the worst error over `{inputs}`, and the time for an element in the first cache")
    signature, lanes, letter = VECTORS[isa]
    peers = ["onednn"] if has_onednn else []
    table("function", "ours", *["oneDNN"] * len(peers), "libmvec", "SLEEF `u10`")
    for algorithm in ALGORITHMS:
        backends = ["jit", *peers, f"libmvec.so.1:_ZGV{letter}N{lanes}v_{algorithm}f", f"libsleef.so.3:Sleef_{algorithm}f{lanes}_u10"]
        run = ["--eltwise", f"--alg={algorithm}", f"--backend={','.join(backends)}", f"--signature={signature}", "--threads=1"]
        # A kernel that fails isn't timed, so the times come from a run under the loose check.
        timed = results_of(*run, "--mode=P", "--check=loose", ELEMENTS)
        swept = results_of(*run, "--check=exact", inputs, may_fail=backends[1:])
        row(f"`{algorithm}`", *(f"{error_text(sweep['accuracy'])}; {time['timing']['median_ns'] / ELEMENTS:.2f} ns"
                               for sweep, time in zip(swept, timed)))
