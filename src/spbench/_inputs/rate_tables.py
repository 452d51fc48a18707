"""Patterns as the native code takes them, with the table of each that comes from a file."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spbench._inputs.manifest import manifest
from spbench._inputs.prepare import inputs_lock
from spbench._model.observer import Observer
from spbench._model.time_pattern import RECORDED, SHAPES, TimePattern

Table = tuple[list[float], list[float]]  # A table has times, which may be empty, and values.


def recorded_file(name: str, observer: Observer, force: bool = False) -> Path:
    from spbench._inputs.download import fetch

    download = manifest()[name]
    (file,) = download.files()
    with inputs_lock(observer):
        return fetch(download, observer, force) / file


def tables_of(shapes: Iterable[str], column: str | None, observer: Observer) -> dict[str, Table]:
    tables = {}
    for shape in set(shapes) - set(SHAPES):
        from spbench._model.rate_file import read_rate_file

        file = recorded_file(shape, observer) if shape in RECORDED else Path(shape)
        times, values, notices = read_rate_file(file, None if shape in RECORDED else column)
        tables[shape] = times, values
        for notice in notices:
            observer.notice(f"{file}: {notice}.")
    return tables


def native_pattern(
    pattern: TimePattern | None, seed: int, tables: Mapping[str, Table]
) -> dict[str, Any] | None:
    if pattern is None:
        return None
    times, values = tables.get(pattern.shape, ([], []))
    shape = "table" if values else pattern.shape
    return asdict(pattern) | {"shape": shape, "seed": seed, "times": times, "values": values}
