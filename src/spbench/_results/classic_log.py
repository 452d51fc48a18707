"""SPBench's general_log.csv. Its batch intervals are in ms, and its frequencies count batches."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from spbench._model.columns import NUMBER, RUN_COLUMNS, TEXT, Row
from spbench._model.warnings import FREQUENCY_COUNTS_BATCHES
from spbench._results.csv_files import read_csv
from spbench._util.errors import UsageError
from spbench._util.spreadsheets import column_key

FILE = "general_log.csv"
TIME_FORMAT = "%d/%m/%y %H:%M:%S"
FIGURES = {
    "Latency": "latency_mean_ms",
    "Throughput": "throughput",
    "Exec. time": "elapsed_s",
    "Max lat.": "latency_max_ms",
    "Min lat.": "latency_min_ms",
}
_SETTINGS = ("Input", "N threads", "Batch size", "Batch int.", "Frequency", "Freq. patt.")
HEADER = ("Time", "Benchmark", *FIGURES, *_SETTINGS)
_TEXTS = ("Time", "Benchmark", "Input", "Freq. patt.")
_RATE_PATTERN = re.compile(r"(.*?,[\d.e+-]+),([\d.e+-]+),([\d.e+-]+)(,[\d.]+)?")
_NAME = re.compile(
    r"(bzip2|lane|person|ferret)_(?:(sequential|seq)(?:_ns)?|(tbb|ff|threads|omp)_(.+)|.*)"
)


def is_classic_log(file: Path) -> bool:
    with file.open("rb") as opened:
        start = opened.read(4096).lower()
    return b"exec. time" in start and b"run_id" not in start


def scaled_pattern(pattern: str, factor: float) -> str:
    """The rate pattern with its min and max multiplied by `factor`."""
    match = _RATE_PATTERN.fullmatch(pattern.replace(" ", ""))
    if factor == 1 or not match:
        return pattern
    low, high = (f"{float(each) * factor:.10g}" for each in match.group(2, 3))
    return f"{match[1]},{low},{high}{match[4] or ''}"


def _time(text: str, file: Path) -> datetime:
    """The time in UTC. The log's own time zone is taken to be this machine's."""
    for form in (TIME_FORMAT, "%d/%m/%Y %H:%M:%S", "%Y-%m-%d %H:%M:%S"):
        with suppress(ValueError):
            return datetime.strptime(text.strip(), form).astimezone(UTC)
    raise UsageError(
        f"{file}: the time '{text}' is not dd/mm/yy HH:MM:SS. Import that column as text."
    )


def _row(line: Row, number: int, file: Path) -> Row:
    # SPBench writes 0 for what it did not measure.
    given: Row = {name: line[column_key(name)] or None for name in HEADER}
    name, time = given["Benchmark"].strip(), _time(given["Time"], file)
    match = _NAME.fullmatch(name)
    app, sequential, ppi, pattern = match.groups() if match else [None] * 4
    size, interval_ms = int(given["Batch size"] or 1), given["Batch int."]
    has_pattern = re.search(r",\s*\d", given["Freq. patt."] or "")
    # With an interval alone, the file does not say how many items a batch had.
    by_interval = bool(interval_ms) and size == 1
    paced = given["Frequency"] or has_pattern
    return {
        **dict.fromkeys(RUN_COLUMNS),
        **{column: given[key] for key, column in FIGURES.items()},
        "run_id": f"{time:%Y%m%d-%H%M%S}-{number:06d}-{name}-classic",
        "status": "ok",
        "warnings": FREQUENCY_COUNTS_BATCHES.code if interval_ms and paced else "",
        "params": "",
        "started_at": time.isoformat(timespec="microseconds"),
        "benchmark": name,
        "app": app,
        "ppi": "sequential" if sequential else ppi,
        "pattern": "sequential" if sequential else pattern,
        "input": given["Input"] and given["Input"].strip(),
        "nthreads": int(given["N threads"] or 1),
        "batch_size": None if by_interval else size,
        "batch_interval_s": interval_ms and interval_ms / 1000,
        "frequency": given["Frequency"] and given["Frequency"] * size,
        "freq_pattern": scaled_pattern(given["Freq. patt."], size) if has_pattern else None,
        "arrival": "closed" if paced else None,
    }


def read_classic_log(file: Path) -> list[Row]:
    kinds = {column_key(name): TEXT if name in _TEXTS else NUMBER for name in HEADER}
    lines = read_csv(file, kinds, ("time", "benchmark"))
    return [_row(line, number, file) for number, line in enumerate(lines)]
