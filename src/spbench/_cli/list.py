from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from spbench._cli.command import parsed_command
from spbench._model import flags

if TYPE_CHECKING:
    from spbench._model.registry import Benchmark

_PARAMS = flags.Flag("params", None, "List what -param takes instead.")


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


def print_benchmarks(chosen: Iterable[Benchmark], as_json: bool) -> None:
    from spbench._planning.windows import why_unfit
    from spbench._toolchain.libraries import why_unavailable
    from spbench._ui.tables import print_json, print_table

    reasons = {each: why_unfit(each) or why_unavailable(each) for each in chosen}
    if as_json:
        print_json(
            {
                "benchmark": each.name,
                "app": each.app,
                "ppi": each.ppi,
                "pattern": each.pattern,
                "available": reason is None,
                "reason": reason,
            }
            for each, reason in reasons.items()
        )
        return
    notes = list(dict.fromkeys(filter(None, reasons.values())))
    print_table(
        ["benchmark", "application", "PPI", "pattern", "available"],
        [
            [
                each.name,
                each.app,
                each.ppi,
                each.pattern,
                f"no [{notes.index(why) + 1}]" if why else "yes",
            ]
            for each, why in reasons.items()
        ],
        text=range(5),
    )
    for number, note in enumerate(notes, 1):
        print(f"\n[{number}] {note}")


def _list_params(chosen: Collection[Benchmark], as_json: bool) -> None:
    from spbench._model.params import defaults
    from spbench._model.registry import Plugin
    from spbench._ui.tables import print_json, print_table

    owners: dict[str, Plugin] = {each.app: each.application for each in chosen}
    owners |= {each.adapter_name.removeprefix("own."): each.adapter for each in chosen}
    rows = [
        {
            "of": owner,
            "param": name,
            "type": each.type,
            "default": defaults(plugin.params).get(name),
            "help": each.help,
        }
        for owner, plugin in owners.items()
        for name, each in plugin.params.items()
    ]
    if as_json:
        print_json(rows)
    else:
        lines = [[value or "-" for value in row.values()] for row in rows]
        print_table(["of", "parameter", "type", "default", "meaning"], lines, range(5), wrap=4)
