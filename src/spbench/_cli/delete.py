"""The commands that rename or remove the user's own. Results and built-in files stay."""

from collections.abc import Sequence
from pathlib import Path

import click

from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._model.flags import Flag
from spbench._ui.progress import say
from spbench._util.errors import SpbenchError, UsageError

_YES = Flag("yes y", None, "Delete without asking first.")
_APP = Flag("app", "NAME", "The application.", str)


def _ask(question: str, yes: bool) -> None:
    try:
        agreed = yes or click.confirm(question, err=True)
    except click.Abort as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise
        say("")
        raise UsageError(
            "no answer came, so nothing was deleted. -yes answers in advance."
        ) from None
    if not agreed:
        raise SpbenchError("nothing was deleted.")


def _delete(folders: Sequence[Path], yes: bool) -> None:
    from spbench._catalog.authoring.change import remove

    _ask(
        "".join(f"{each}\n" for each in folders) + f"Delete {'these' if folders[1:] else 'this'}?",
        yes,
    )
    kept = remove(folders)
    for each in folders:
        print(f"Deleted {each}" + (", but for the results in it" if each in kept else ""))


@parsed_command(
    "delete",
    [_YES],
    required=[Flag("benchmark bench ppi", "NAME", "A benchmark or PPI of your own.", str)],
)
def delete(benchmark: str, yes: bool = False) -> int:
    """Delete a benchmark of your own. An imported one is only forgotten."""
    from spbench._catalog.authoring.change import folders_to_delete, own_folder
    from spbench._catalog.workspace import files

    if (place := own_folder(files.BENCHMARKS, benchmark)).name != benchmark:
        raise UsageError(
            f"-benchmark {benchmark} is one of several that share the source of {place.name}. "
            f"`spbench delete -ppi {place.name}` deletes them all."
        )
    _delete(folders_to_delete(place), yes)
    return 0


@parsed_command("delete-app", [_YES], required=[_APP])
def delete_app(app: str, yes: bool = False) -> int:
    """Delete an application of your own. Your benchmarks for it stay."""
    from spbench._catalog.authoring.change import folders_to_delete, own_folder
    from spbench._catalog.authoring.input_ids import forget_inputs
    from spbench._catalog.workspace import files

    _delete(folders_to_delete(own_folder(files.APPS, app)), yes)
    forget_inputs(app)
    return 0


@parsed_command("delete-input", [_YES], required=[Flag("id", "NAME", "The input's id.", str), _APP])
def delete_input(id: str, app: str, yes: bool = False) -> int:
    """Forget an input's id. Its file stays."""
    from spbench._catalog.authoring.input_ids import check_registered, forget_inputs
    from spbench._catalog.selection import one_application

    check_registered(app := one_application(app), id)
    _ask(f"Forget {app}'s input {id}?", yes)
    forget_inputs(app, id)
    print(f"Forgot {app}'s input {id}")
    return 0


@parsed_command("reset-op", [*flags.SELECTION, _YES])
def reset_op(yes: bool = False, **selection: Sequence[str]) -> int:
    """Delete the copies of operators that edit-op made."""
    from spbench._catalog.authoring.change import operator_folders
    from spbench._catalog.selection import select

    if not selection:
        raise UsageError("reset-op needs -benchmark, -app or -ppi. `-bench all` is for all.")
    if folders := operator_folders(select(**selection)):
        _delete(folders, yes)
    else:
        print("They have no operators of their own.")
    return 0


_NAMES = (
    Flag("old-name old", "NAME", "The benchmark's present name.", str),
    Flag("new-name new", "NAME", "The benchmark's new name.", str),
)


@parsed_command("rename", [], required=_NAMES)
def rename(old_name: str, new_name: str) -> int:
    """Rename a benchmark of your own. Stored runs keep the old name."""
    from spbench._catalog.authoring import change

    print(change.rename(old_name, new_name))
    return 0
