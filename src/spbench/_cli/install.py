from __future__ import annotations

import shlex
import sys
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import click

from spbench._cli.command import parsed_command
from spbench._errors import SpbenchError
from spbench._spec import flags

if TYPE_CHECKING:
    from spbench._registry import Benchmark

_PRINT = flags.Flag("print", None, "Show the plan, and install nothing.")


@parsed_command("install", [*flags.SELECTION, flags.YES, _PRINT, flags.JSON])
def install(
    yes: bool = False, print: bool = False, json: bool = False, **selection: Sequence[str]
) -> int:
    """Install the compiler and the libraries that are missing.

    It uses apt, dnf, pacman or zypper, through sudo if need be, and asks first on a terminal.
    """
    from spbench._build.install import install_command, survey
    from spbench._spec.selection import select
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json, print_table

    benchmarks = select(**selection)
    needs = survey(benchmarks)
    if json:
        print_json(
            {
                "need": need.title,
                "present": need.present,
                "package": need.package,
                "advice": None if need.present else need.advice,
            }
            for need in needs
        )
    else:
        lines = [[n.title, "found" if n.present else "missing", n.package or "-"] for n in needs]
        print_table(["needed", "here", "package"], lines, text=range(3))
    for need in needs:
        if need.advice and not need.present:
            say(f"Optional: {need.advice}")
    if not (command := install_command(needs)):
        say("There is nothing to install.")
    elif print:
        say(f"The plan: {shlex.join(command)}")
    else:
        install_missing(benchmarks, ask=not yes)
    return 0


def install_missing(benchmarks: Collection[Benchmark], ask: bool) -> None:
    from spbench._build import install as system
    from spbench._ui.progress import say

    if command := system.install_command(system.survey(benchmarks)):
        say(f"The plan: {shlex.join(command)}")
        if ask and sys.stdin.isatty() and not click.confirm("Install now?", default=True, err=True):
            raise SpbenchError("nothing was installed.")
        system.install(command, benchmarks)
        say("Installed.")
