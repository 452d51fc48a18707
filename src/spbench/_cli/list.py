from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from spbench._cli.command import parsed_command
from spbench._model import flags

if TYPE_CHECKING:
    from spbench._model.registry import Benchmark

_PARAMS = flags.Flag(
    "params", None, "List the parameters that -param takes, in place of the benchmarks."
)


@parsed_command("list", [*flags.SELECTION, _PARAMS, flags.JSON])
def list_(params: bool = False, json: bool = False, **selection: Sequence[str]) -> int:
    """List the benchmarks, and why any cannot be built here."""
    from spbench._catalog.selection import select
    from spbench._planning.skipping import fault_notices
    from spbench._ui.progress import say

    chosen = select(**selection)
    if params:
        _list_params(chosen, json)
    else:
        print_benchmarks(chosen, json)
    for notice in fault_notices(selection.get("benchmark", ())):
        say(notice)
    return 0


def print_benchmarks(chosen: Collection[Benchmark], as_json: bool) -> None:
    from spbench._planning.listing import benchmark_rows
    from spbench._ui.tables import print_json, print_table

    rows = benchmark_rows(chosen)
    if as_json:
        print_json(rows)
        return
    notes = list(dict.fromkeys(row["reason"] for row in rows if row["reason"]))
    lines = [
        [*names, "yes" if available else f"no [{notes.index(reason) + 1}]"]
        for *names, available, reason in (row.values() for row in rows)
    ]
    print_table(["benchmark", "application", "PPI", "pattern", "available"], lines, text=range(5))
    for number, note in enumerate(notes, 1):
        print(f"\n[{number}] {note}")


def _list_params(chosen: Collection[Benchmark], as_json: bool) -> None:
    from spbench._planning.listing import param_rows
    from spbench._ui.tables import print_json, print_table

    rows = param_rows(chosen)
    if as_json:
        print_json(rows)
    else:
        lines = [[value or "-" for value in row.values()] for row in rows]
        print_table(["of", "parameter", "type", "default", "meaning"], lines, range(5), wrap=4)
