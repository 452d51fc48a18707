"""Data on standard output: tables for people, JSON lines for programs."""

import json
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TextIO


def print_json(rows: Iterable[Mapping[str, object]]) -> None:
    for row in rows:
        print(json.dumps(row, allow_nan=False), flush=True)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[str]],
    text: Collection[int] = (0,),
    wrap: int | None = None,
    file: TextIO | None = None,
) -> None:
    """`text` columns are aligned left. Only the `wrap` column is folded, and nothing is cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    file = file or sys.stdout
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for index, header in enumerate(headers):
        justify = "left" if index in text else "right"
        table.add_column(header, justify=justify, no_wrap=index != wrap, overflow="fold")  # type: ignore[arg-type]
    for row in rows:
        table.add_row(*map(Text, row))
    console = Console(file=file, force_jupyter=False)
    if wrap is None or not console.is_terminal or console.width < 80:
        console.width = 10_000
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), file=file, flush=True)


def name_or_count(names: Collection[str]) -> str:
    """The configurations that a message concerns, by name if they are few."""
    return ", ".join(names) if len(names) < 3 else f"{len(names)} configurations"
