from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spbench._cli.command import parsed_command
from spbench._model import flags

if TYPE_CHECKING:
    from spbench._model.registry import Benchmark

_CLEAN = flags.Flag("clean", None, "Build the plug-ins again, even if they are up to date.")


@parsed_command("compile", [*flags.SELECTION, _CLEAN, flags.QUIET, flags.JSON])
def compile_(
    clean: bool = False, quiet: bool = False, json: bool = False, **selection: Sequence[str]
) -> int:
    """Build benchmarks ahead of time: by default, all that can be built."""
    from spbench._catalog.selection import select, with_transports
    from spbench._planning.skipping import fault_notices
    from spbench._ui.progress import say

    chosen = select(**selection)
    if not selection:
        chosen = dict.fromkeys(with_transports(chosen), False)
    for notice in fault_notices(selection.get("benchmark", ())):
        say(notice)
    return compile_benchmarks(chosen, clean, quiet, json)


def compile_benchmarks(
    chosen: dict[Benchmark, bool], clean: bool, quiet: bool, as_json: bool
) -> int:
    from spbench._catalog.registry import build
    from spbench._planning.skipping import keep_usable
    from spbench._toolchain import builder
    from spbench._toolchain.libraries import unavailable
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json

    usable, notices = keep_usable(chosen, unavailable(chosen))
    with ProgressDisplay(quiet) as display:
        for notice in notices:
            display.notice(notice)
        if clean:
            builder.clean([target for each in usable for target in each.plugins], display)
        libraries = build(usable, display)
    if as_json:
        print_json(
            {"benchmark": each.name, "libraries": [str(libraries[name]) for name in each.plugins]}
            for each in usable
        )
    elif not quiet:
        print(f"{usable[0].name if len(usable) == 1 else f'{len(usable)} benchmarks'}: up to date.")
    return 0
