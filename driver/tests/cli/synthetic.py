"""Reports with chosen timings, for testing what is made of them."""


def result(name, ns=None, limit=None, isa="avx2", backend="jit", threads=1, status="passed"):
    made = {"id": f"{name} {isa} {backend} {threads}", "driver": "prelu", "backend": backend, "isa": isa, "threads": threads,
            "impl": "full", "status": status, "reason": "", "repro": f"--prelu --isa={isa} 4:1_n{name}",
            "problem": {"desc": "4:1", "name": str(name), "sdt": "f32:f32", "stag": "abx:any"}}
    if ns is not None:
        made["timing"] = {"median_ns": ns, "min_ns": ns * 0.998, "mean_ns": ns, "ci95_ns": [ns * 0.998, ns * 1.002],
                          "samples_ns": [ns * 0.998, ns, ns * 1.002], "gbps": 20, "limit_ns": limit or ns / 2}
    return made


def sweep(ulp_by_exponent, **options):
    """Eight inputs to an exponent, one of which is wrong where the error is past the bound of 2."""
    parts = [{"sign": 1, "exponent": exponent, "inputs": 8, "max_ulp": ulp, "worst_input": 1.1 * 2 ** exponent, "wrong": int(ulp > 2)}
             for exponent, ulp in ulp_by_exponent.items()]
    status = "failed" if any(part["wrong"] for part in parts) else "passed"
    return {**result("all", status=status, **options), "accuracy": {"bound_ulp": 2, "by_exponent": parts}}


def report(results, cpu="Some CPU", complete=True):
    return {"schema": 1, "host": {"cpu": cpu, "cores": 2}, "results": list(results), "summary": {"complete": complete}}
