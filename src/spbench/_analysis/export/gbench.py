"""Google Benchmark's JSON: an iteration is an item, and each run is a repetition."""

from collections.abc import Sequence

from spbench._analysis.configurations import group, named, ok_rows
from spbench._analysis.metrics import measured, metric_for
from spbench._model.columns import Row
from spbench._model.warnings import DISTURBED
from spbench._results.run_files import read_details, read_each
from spbench._util.errors import UsageError

# Google Benchmark keeps a run's counters beside these keys.
_RESERVED = (
    *("name", "run_name", "run_type", "repetitions", "repetition_index", "threads", "iterations"),
    *("time_unit", "real_time", "cpu_time", "items_per_second", "label"),
)


def gbench(rows: Sequence[Row], metrics: Sequence[str]) -> Row:
    if not (done := [row for row in ok_rows(rows) if row["items"]]):
        raise UsageError("-format gbench gives the time of an item, and these runs had no items.")
    if len(machines := sorted({str(row["machine_id"]) for row in done})) > 1:
        raise UsageError(
            f"-format gbench has one machine. Choose it, as in -where machine_id={machines[0]}."
        )
    machine = next((details.machine for _, details in read_each(done, read_details)), {})
    context = {
        "date": done[0]["started_at"],
        "host_name": done[0]["host"],
        "num_cpus": machine.get("logical_cpus"),
        "mhz_per_cpu": round(mhz) if (mhz := machine.get("cpu_mhz")) else None,
        "caches": machine.get("caches", []),  # Bencher refuses a file without this key.
        "json_schema_version": 1,
    }
    benchmarks = []
    for name, each in named(group(done)):
        columns = [metric_for(metric, each.rows).name for metric in metrics]
        for column in set(columns).intersection(_RESERVED):
            raise UsageError(f"-metric {column}: gbench has a key of that name. Rename the column.")
        for index, row in enumerate(each.rows):
            entry: Row = {"name": name, "run_name": name, "run_type": "iteration"}
            entry |= {"repetitions": len(each.rows), "repetition_index": index}
            entry |= {"threads": row["nthreads"], "iterations": row["items"], "time_unit": "ns"}
            entry["real_time"] = 1e9 * row["elapsed_s"] / row["items"]
            if row["cpu_s"] is not None:
                entry["cpu_time"] = 1e9 * row["cpu_s"] / row["items"]
            for column in measured([row], *columns):
                entry["items_per_second" if column == "throughput" else column] = row[column]
            if DISTURBED.is_in(row):
                entry["label"] = "disturbed"
            benchmarks.append(entry)
    return {"context": context, "benchmarks": benchmarks}
