from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._util.errors import SpbenchError

if TYPE_CHECKING:
    from spbench._toolchain.install import Installation

_PRINT = flags.Flag("print", None, "Show the plan, and install nothing.")
_PRIVATE = flags.Flag("private", None, "Use conda-forge and a private prefix, even with root.")


@parsed_command("install", [*flags.SELECTION, _PRIVATE, flags.YES, _PRINT, flags.JSON])
def install(
    private: bool = False,
    yes: bool = False,
    print: bool = False,
    json: bool = False,
    **selection: Sequence[str],
) -> int:
    """Install the compiler and the libraries that are missing.

    It uses apt, dnf, pacman or zypper, through sudo if need be, and asks first on a terminal.
    Without root, they go from conda-forge into a private prefix, with micromamba, mamba or conda.
    """
    from spbench._catalog.selection import select, with_transports
    from spbench._toolchain.install import Installation
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json, print_table

    chosen = select(**selection)
    installation = Installation(chosen if selection else with_transports(chosen), private)
    needs = installation.needs
    if json:
        print_json(
            {
                "need": need.title,
                "present": need.present,
                "package": need.package,
                "source": need.source,
                "advice": None if need.present else need.advice,
            }
            for need in needs
        )
    else:
        lines = [
            [n.title, "found" if n.present else "missing", n.package or "-", n.source or "-"]
            for n in needs
        ]
        print_table(["needed", "here", "package", "from"], lines, text=range(4))
    unavailable = [str(need.advice) for need in installation.left_out()]
    if not installation.commands():
        say("There is nothing to install.")
    elif print:
        _show_plan(installation)
    else:
        unavailable = install_missing(installation, ask=not yes)
    for reason in unavailable:
        say(f"Optional: {reason}")
    return 0


def _show_plan(installation: Installation) -> None:
    from spbench._ui.progress import say

    for command in installation.commands():
        say(f"The plan: {shlex.join(command)}")


def install_missing(installation: Installation, ask: bool) -> list[str]:
    """Returns why each optional need is still unavailable, if anything was to be installed."""
    from spbench._ui.progress import say

    if not installation.commands():
        return []
    _show_plan(installation)
    if ask and sys.stdin.isatty() and not click.confirm("Install now?", default=True, err=True):
        raise SpbenchError("nothing was installed.")
    unavailable = installation.carry_out(say)
    say("Installed all but these." if unavailable else "Installed.")
    return unavailable
