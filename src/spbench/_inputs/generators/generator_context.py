"""The target, downloads and tools that the generator of an input class works with."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spbench._model.observer import Observer

Table = list[dict[str, str]]  # These are the rows of a CSV file.
ANSWERS = "answers.csv"  # This file of known answers is beside a generated input.


@dataclass(frozen=True)
class GeneratorContext:
    target: Path  # The generator makes this file or folder.
    downloads: Mapping[str, Path]  # The files are by name, in the manifest's order.
    video_tool: Path | None
    compressed: bool
    observer: Observer

    def new_file(self, name: str) -> Path:
        """A path below the target, whose folder exists."""
        path = self.target / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write_answers(self, columns: str, rows: Iterable[Sequence[object]]) -> None:
        with self.target.with_name(ANSWERS).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([columns.split(","), *rows])
