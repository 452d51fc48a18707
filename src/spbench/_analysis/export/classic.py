"""The files under SPBench's log/, in its units, with 0 for what was not measured."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from math import nan
from pathlib import Path
from statistics import fmean, stdev

from spbench._analysis.configurations import (
    group,
    group_by,
    group_on,
    identity_without,
    latest,
    ok_rows,
)
from spbench._analysis.disturbance import warn_of_unmarked
from spbench._catalog.built_in import compressed_inputs
from spbench._model.columns import Row
from spbench._results import classic_log, layout
from spbench._results.protect import save_beside_results
from spbench._results.run_files import read_batches, read_each, read_trace
from spbench._util.errors import UsageError, describe

_MONITORING = "Timestamp CPU_usage Mem_usage Avg_thr Inst_thr Avg_lat Inst_lat Tgt_freq Batch_size"
_SWEEP = (
    "Thread Average_latency Std_dev_latency Average_throughput Std_dev_throughput "
    "Average_exec_time Std_dev_exec_time"
)


def _number(value: float | None) -> str:
    return str(value) if isinstance(value, int) else repr(float(f"{value or 0:.9g}"))


def _dat(header: str, lines: Iterable[Iterable[float | None]]) -> str:
    return "".join(f"{line}\n" for line in (header, *(" ".join(map(_number, x)) for x in lines)))


def _size(row: Row) -> int:
    return row["batch_size"] if isinstance(row["batch_size"], int) else 1


def _mean_size(row: Row, measured: float | None = None) -> float:
    """SPBench's frequencies count batches, which are not all as large as was asked for."""
    if isinstance(row["batch_size"], int) and not row["batch_interval_s"]:
        return row["batch_size"]
    if measured or not row["batches"]:
        return measured or _size(row)
    return float(row["items"] / row["batches"])


def _input(row: Row) -> str:
    """SPBench names a compressed class by a suffix."""
    name, given = row["input"] or "", (row["params"] or "").split()
    suffixes = (each.suffix for each in compressed_inputs() if f"{each.param}=true" in given)
    return name if "/" in name else name + next(suffixes, "")


def general_log(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";", lineterminator="\n")
    writer.writerow(classic_log.HEADER)
    warn_of_unmarked(rows, "classic")
    for row in ok_rows(rows):
        time = datetime.fromisoformat(row["started_at"]).astimezone()
        writer.writerow(
            [
                time.strftime(classic_log.TIME_FORMAT),
                _stem(row),
                *(_number(row[column]) for column in classic_log.FIGURES.values()),
                _input(row),
                row["nthreads"],
                _size(row),
                _number((row["batch_interval_s"] or 0) * 1000.0),
                _number((row["frequency"] or 0) / _mean_size(row)),
                classic_log.scaled_pattern(row["freq_pattern"] or "", 1 / _mean_size(row)) or "0.0",
            ]
        )
    return text.getvalue()


def _stem(row: Row) -> str:
    return "_".join(filter(None, (row["benchmark"], row["source"]))).replace("/", "_")


def _resources(line: Row) -> tuple[float | None, float]:
    """The CPU use and the memory in KiB. A run on ranks has neither, and 0 would look measured."""
    if line["rss_mb"] is None:
        return nan, nan
    return line["cpu_percent"], round(line["rss_mb"] * 1e6 / 1024)


def _monitoring(row: Row, trace: list[Row]) -> Iterator[list[float | None]]:
    items, timed_items, latency_ms = 0, 0, 0.0
    for line in trace:
        items += line["items"]
        if line["latency_mean_ms"] is not None:  # An interval may have items and time none of them.
            timed_items += line["items"]
            latency_ms += line["items"] * line["latency_mean_ms"]
        yield [
            line["time_s"],
            *_resources(line),
            items / line["time_s"] if line["time_s"] else None,
            line["throughput"],
            latency_ms / timed_items if timed_items else None,
            line["latency_mean_ms"],
            (line["target_frequency"] or 0) / _mean_size(row, line["batch_size"]),
            line["batch_size"],
        ]


def _sweep(rows: Sequence[Row]) -> Iterator[list[float | None]]:
    for count in sorted({row["nthreads"] for row in rows}):
        line: list[float | None] = [count]
        for column in ("latency_mean_ms", "throughput", "elapsed_s"):
            found = [x[column] for x in rows if x["nthreads"] == count and x[column] is not None]
            line += [fmean(found) if found else None, stdev(found) if len(found) > 1 else None]
        yield line


def _files_of(stem: str, rows: list[Row]) -> Iterator[tuple[str, str]]:
    """The .dat files. They hold one configuration, since their names tell only threads apart."""
    configurations = group(rows, identity_without("nthreads"))
    newest = latest(rows)
    runs = next(each.rows for each in configurations if any(row is newest for row in each.rows))
    if len(configurations) > 1:
        warnings.warn(
            f"{stem} ran in {len(configurations)} configurations, and its .dat files have the "
            "latest. Choose another with -label or -where.",
            stacklevel=2,
        )
    stored = [row for row in runs if row["run_dir"]]
    by_threads = [latest(each.rows) for each in group_on(stored, ["nthreads"])]
    for row, trace in read_each(by_threads, read_trace):
        name = f"{stem}_monitoring_{row['nthreads']}nth.dat"
        yield name, _dat(_MONITORING, _monitoring(row, trace))
    timed = [row for row in stored if Path(row["run_dir"], layout.BATCHES_FILE).exists()]
    for _, batches in read_each([latest(timed)] if timed else [], read_batches):
        header = " ".join("_".join(name.split()) for name in batches[0])
        yield f"{stem}_latency.dat", _dat(header, (each.values() for each in batches))
    if len(runs) > 1:
        counts = [row["nthreads"] for row in runs]
        span = "-".join(map(str, dict.fromkeys((min(counts), max(counts)))))
        yield f"{stem}_{span}.dat", _dat(_SWEEP, _sweep(runs))


def _with_earlier_lines(file: Path, text: str) -> bytes:
    """SPBench adds to this file, so the lines that are there stay."""
    earlier = file.read_bytes().splitlines() if file.exists() else []
    header, *lines = text.encode(errors="backslashreplace").splitlines()
    if earlier and earlier[0].strip() != header:
        _keep_as_backup(file)
        earlier = []
    known = set(earlier)
    added = [line for line in lines if line not in known]
    return b"\n".join([*(earlier or [header]), *added]) + b"\n"


def _keep_as_backup(file: Path) -> None:
    names = (file.with_name(f"{file.name}.~{number}~") for number in range(1, 10**9))
    file.rename(next(each for each in names if not each.exists()))


def write_logs(rows: Sequence[Row], folder: Path, source: Path | None) -> list[Path]:
    """Writes the logs. An existing file that differs is kept under a numbered name."""
    rows = ok_rows(rows)
    by_stem = group_by(rows, _stem)
    texts = {name: text for stem, runs in by_stem.items() for name, text in _files_of(stem, runs)}
    if (folder / layout.RUN_FILE).exists():
        raise UsageError(f"-output {folder} is a run's own folder, which is never written again.")
    log = folder / classic_log.FILE
    try:
        save_beside_results(log, _with_earlier_lines(log, general_log(rows)), source)
        for name, text in texts.items():
            if (file := folder / name).exists() and file.read_bytes() != text.encode():
                _keep_as_backup(file)
            save_beside_results(file, text.encode(), source)
    except OSError as error:
        raise UsageError(f"-output {folder}: it cannot be written: {describe(error)}.") from None
    return [log, *(folder / name for name in texts)]
