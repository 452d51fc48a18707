"""The commands that open one of the user's own files in an editor."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._model.flags import Flag
from spbench._util import values
from spbench._util.errors import SpbenchError, UsageError, describe

_EDITOR = Flag("editor", "CMD", "The editor [VISUAL, EDITOR, nano or vi].", values.command)
_BENCHMARK = Flag("benchmark bench", "NAME", "A benchmark or PPI of your own.", str)
_APP = Flag("app", "NAME", "An application of your own, in place of a benchmark.", str)


def _open(file: Path, editor: Sequence[str] | None, line: int = 1) -> int:
    """Prints the path, opens an editor if there is one, and then checks the user's files."""
    import subprocess

    from spbench._catalog.registry import registry, reread_own

    print(file if line == 1 else f"{file}:{line}", flush=True)
    if not editor and (named := os.environ.get("VISUAL") or os.environ.get("EDITOR", "")).strip():
        editor = values.command(named)
    if not editor and sys.stdin.isatty():
        editor = [each for each in ("nano", "vi") if shutil.which(each)][:1]
    if not editor:
        return 0
    before = registry().faults
    takes_a_line = line > 1 and re.fullmatch(
        r"n?vim?|nano|emacs\w*|gedit|micro", Path(editor[0]).name
    )
    try:
        code = subprocess.call([*editor, *([f"+{line}"] if takes_a_line else []), file])
    except OSError as error:
        raise UsageError(f"cannot run the editor {editor[0]}: {describe(error)}.") from None
    if code:
        raise SpbenchError(f"the editor {editor[0]} exited with code {code}.")
    reread_own()
    for name, fault in registry().faults.items():
        if name not in before or str(file) in fault:
            raise UsageError(fault)
    return 0


def _folder(command: str, benchmark: str | None, app: str | None) -> Path:
    from spbench._catalog.authoring.change import own_folder
    from spbench._catalog.workspace import files

    if benchmark:
        return own_folder(files.BENCHMARKS, benchmark)
    if app:
        return own_folder(files.APPS, app)
    raise UsageError(f"{command} needs -benchmark or -app. See `spbench {command} --help`.")


@parsed_command("edit", [_BENCHMARK, _APP, _EDITOR])
def edit(
    benchmark: str | None = None, app: str | None = None, editor: Sequence[str] | None = None
) -> int:
    """Open the source of a benchmark or an application of your own."""
    from spbench._catalog.authoring.change import main_source

    return _open(main_source(_folder("edit", benchmark, app)), editor)


@parsed_command("configure", [_BENCHMARK, _APP, _EDITOR])
def configure(
    benchmark: str | None = None, app: str | None = None, editor: Sequence[str] | None = None
) -> int:
    """Open the YAML file of your benchmark or application: its compiler, flags and libraries."""
    from spbench._catalog.authoring.change import config_file

    return _open(config_file(_folder("configure", benchmark, app)), editor)


@parsed_command("global-config", [_EDITOR], hidden=[_BENCHMARK])
def global_config(editor: Sequence[str] | None = None, benchmark: str | None = None) -> int:
    """Open the file with the compiler and flags that all your own code is built with."""
    from spbench._catalog.authoring.create import shared_config
    from spbench._catalog.workspace.files import Toolchain
    from spbench._ui.progress import say
    from spbench._util.documents import read_document

    if benchmark:
        say(f"This file is for all of your own. `configure` is for {benchmark} alone.")
    _open(file := shared_config(), editor)
    read_document(file, Toolchain)
    return 0


_OPERATOR = (
    Flag("benchmark bench", "NAME", "The benchmark, which may be built in or your own.", str),
    Flag("operator op", "NAME", "The operator to open. `spbench list-op` shows the names.", str),
)


@parsed_command("edit-op", [_EDITOR], required=_OPERATOR)
def edit_op(benchmark: str, operator: str, editor: Sequence[str] | None = None) -> int:
    """Give one benchmark its own copy of the operators, and open one.

    -test-result still compares its output with that of the original operators.
    """
    from spbench._catalog.authoring.operator_copies import copy_operators
    from spbench._catalog.selection import one_benchmark

    file, line = copy_operators(one_benchmark(benchmark), operator)
    return _open(file, editor, line)


@parsed_command("update", [*flags.SELECTION, flags.QUIET])
def update(quiet: bool = False, **selection: Sequence[str]) -> int:
    """Check your own benchmarks' files, and build what has changed.

    exec does both by itself, so you need update only to see errors without making a run.
    """
    from spbench._catalog.registry import registry
    from spbench._catalog.selection import select
    from spbench._cli.compile import compile_benchmarks

    chosen = select(**selection)
    if not selection:
        if faults := dict.fromkeys(registry().faults.values()):
            raise UsageError("\n".join(faults))
        chosen = {x: False for x in chosen if any(each.own for each in x.plugins.values())}
    if not chosen:
        print("You have no benchmarks of your own.")
        return 0
    return compile_benchmarks(chosen, clean=False, quiet=quiet, as_json=False)
