"""Made-up stored runs, whose every time is known."""

import itertools
import json
from pathlib import Path

import numpy as np
from fake_backend import histogram

from spbench._model.columns import OPERATOR_COLUMNS, RUN_COLUMNS, TRACE_COLUMNS
from spbench._results.csv_files import to_csv

_NUMBERS = itertools.count()
_STORED = ("count", "sum_ns", "min_ns", "max_ns", "buckets")
USUAL = {
    **{"status": "ok", "warnings": "", "params": "", "host": "lab", "machine_id": "00000000000a"},
    **{"app": "demo", "ppi": "tbb", "pattern": "farm", "input": "test", "nthreads": 1},
    **{"batch_size": 1, "arrival": "fixed", "wait": "block", "writes_output": False},
    **{"threads_seen": 1, "throughput": 100.0, "elapsed_s": 2.0, "cpu_s": 1.0, "cpu_percent": 50.0},
}


def store(
    results="results", latency_ms=(1, 2, 3), response_ms=None, trace=None, operators=None, **columns
):
    number = next(_NUMBERS)
    row = (
        dict.fromkeys(RUN_COLUMNS)
        | USUAL
        | {
            "items": len(latency_ms) if latency_ms is not None else 3,
            "run_id": f"20300101-000000-{number:06}-demo",
        }
    )
    row |= {
        "started_at": f"2030-01-01T00:00:{number % 60:02}.000001+00:00",
        "latency_monitor": bool(operators),
    }
    histograms = {"latency": None, "response": None}
    for kind, times in (("latency", latency_ms), ("response", response_ms)):
        if times is not None:
            whole = histogram(round(each * 1e6) for each in times)
            histograms[kind] = {key: whole[key] for key in _STORED}
            row |= {
                f"{kind}_{name}_ms": float(getattr(np, name)(times))
                for name in ("mean", "min", "max")
            }
            row |= {
                f"{kind}_p{each}_ms": float(np.percentile(times, each, method="inverted_cdf"))
                for each in (50, 99)
            }
    row |= columns
    row["benchmark"] = row["benchmark"] or "{app}_{ppi}_{pattern}".format(**row)
    folder = Path(results, row["run_id"])
    folder.mkdir(parents=True)
    warnings = [{"code": code, "message": f"About {code}."} for code in row["warnings"].split()]
    machine = {"cpu": "A <fast> one", "logical_cpus": 8, "cpu_mhz": 2999.6}
    described = {"format": 1, "spec": {}, "machine": machine, "summary": row, "warnings": warnings}
    (folder / "run.json").write_text(json.dumps(described))
    (folder / "histograms.json").write_text(json.dumps(histograms))
    trace = trace or [{"time_s": each, "items": 100, "throughput": 100} for each in (1, 2)]
    (folder / "trace.csv").write_bytes(to_csv(TRACE_COLUMNS, trace))
    if operators:
        lines = [
            {"operator": name, "items": 3, "item_mean_ms": ms} for name, ms in operators.items()
        ]
        (folder / "operators.csv").write_bytes(to_csv(OPERATOR_COLUMNS, lines))
    return folder


def disturbed(percent):
    """The columns of a run from which other programs took that share of two cores."""
    figures = {"disturbance_percent": float(percent), "other_cpu_percent": 2.0 * percent}
    return figures | {"warnings": "disturbed" * (percent >= 5)}
