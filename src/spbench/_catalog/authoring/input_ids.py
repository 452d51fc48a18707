"""`new-input` and `delete-input`: ids for the user's own files."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from spbench._catalog.authoring.writing import changing, to_yaml, write
from spbench._catalog.inputs import check_input, check_path_param, split_compressed
from spbench._catalog.registry import registry
from spbench._catalog.workspace import files
from spbench._catalog.workspace.files import InputEntry
from spbench._model import params
from spbench._model.recipes import Registered
from spbench._util import values
from spbench._util.documents import read_document
from spbench._util.errors import UsageError, suggest

_ID = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,79}")


@contextmanager
def _entries(app: str) -> Iterator[dict[str, InputEntry]]:
    """Yields the application's registered inputs, and saves any change made to them."""
    with changing() as folder:
        file = folder / files.INPUTS_FILE
        every = dict(read_document(file, files.InputsFile).inputs) if file.exists() else {}
        before = dict(every.setdefault(app, {}))
        yield every[app]
        if every[app] != before:
            plain = {
                name: {key: {k: x for k, x in each.items() if x} for key, each in entries.items()}
                for name, entries in msgspec.to_builtins(every).items()
                if entries
            }
            notice = b"# new-input and delete-input write this file anew, without comments.\n"
            write(file, notice + to_yaml({"inputs": plain}))


def _paths_in(text: str) -> list[str]:
    if os.path.exists(text):  # noqa: PTH110
        return [text]
    try:
        return [values.path(os.path.expandvars(word)) for word in values.command(text)]
    except ValueError as error:
        raise UsageError(f"-input-string {text}: {error}") from None


def add_input(app: str, name: str, text: str, md5: str | None, given: Mapping[str, object]) -> str:
    """Registers an input and returns its path. Further paths in `text` go to path parameters."""
    application = registry().applications[app]
    files.check_name("-id", name, _ID)
    if split_compressed(application, name)[0] in application.inputs:
        raise UsageError(f"-id {name}: {app} has that input already. Choose another id.")
    if md5 and not re.fullmatch(r"[0-9a-fA-F]{32}", md5):
        raise UsageError(f"-md5 {md5}: it must be 32 hex digits, as md5sum prints them.")
    if not application.reads_files:
        raise UsageError(f"-app {app}: it reads no file.")
    first, *more = _paths_in(text)
    path_params = [key for key, each in application.params.items() if each.is_path]
    if len(more) > len(path_params):
        form = " ".join(["INPUT", *(f"[{each.upper()}]" for each in path_params)])
        raise UsageError(
            f"-input-string {text}: it is no file, and for {app} the form is {form}. "
            "-param sets the rest."
        )
    chosen = dict(zip(path_params, more, strict=False)) | dict(given)
    resolved = params.resolve(application.params, chosen, app)
    for key in chosen.keys() & set(path_params):
        resolved[key] = check_path_param(app, key, application.params[key], resolved[key])
    path = check_input(app, str(Path(first).absolute()))
    stored = {key: resolved[key] for key in chosen}
    with _entries(app) as entries:
        entries[name] = InputEntry(path=path, md5=md5 and md5.lower(), params=stored)
    return path


def check_registered(app: str, name: str) -> None:
    """Raises UsageError unless the user registered an input with that id."""
    known = registry().applications[app].inputs
    own = [key for key, recipe in known.items() if isinstance(recipe, Registered)]
    if name in own:
        return
    if name in known:
        raise UsageError(f"-id {name} is a class of {app}, and not an input that you registered.")
    hint = registry().faults.get("inputs") or (suggest(name, own) if own else "It has none.")
    raise UsageError(f"-id {name}: {app} has no such input of yours. {hint}")


def forget_inputs(app: str, name: str | None = None) -> None:
    """Unregisters one input, or all of the application's. Their files stay."""
    with _entries(app) as entries:
        for each in [name] if name else list(entries):
            entries.pop(each, None)
