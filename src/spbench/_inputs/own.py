"""Whether a user's own file or folder will do, for -input or for a parameter."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from spbench._build.libraries import library_files
from spbench._errors import UsageError, describe, suggest
from spbench._files import names_a_descriptor
from spbench._inputs.recipes import Registered
from spbench._registry import Parameter, registry

_FILE, _FOLDER = "a regular file", "a folder"


def _check_path(flag: str, given: str, kinds: Collection[str], names: Collection[str]) -> str:
    """The absolute path. `names` are what else the user may have meant."""
    path = Path(given).absolute()
    try:
        status = path.stat()
        kind = {stat.S_IFREG: _FILE, stat.S_IFDIR: _FOLDER}.get(stat.S_IFMT(status.st_mode))
        if kind not in kinds:
            found = kind or "a pipe or a device"
            raise UsageError(f"{flag}{given}: it is {found}, and must be {' or '.join(kinds)}.")
        os.close(os.open(path, os.O_RDONLY))
    except FileNotFoundError:
        hint = registry().faults.get("inputs") or suggest(
            given, names, f"Built in: {', '.join(names)}."
        )
        noun = "file" if _FILE in kinds else "folder"
        raise UsageError(
            f"{flag}{given}: there is no such {noun}, and none is built in. {hint}"
        ) from None
    except OSError as error:
        raise UsageError(f"{flag}{given}: it cannot be read: {describe(error)}.") from None
    if kind == _FILE and status.st_size == 0:
        raise UsageError(f"{flag}{given}: the file is empty.")
    return str(path.resolve() if names_a_descriptor(path) else path)


def split_compressed(app: str, given: str) -> tuple[str, bool]:
    """SPBench's `small_d` is `small` with -d."""
    application, plain = registry().applications[app], given.removesuffix("_d")
    if "decompress" in application.params and given not in application.inputs:
        recipe = application.inputs.get(plain)
        if recipe and not isinstance(recipe, Registered):
            return plain, True
    return given, False


def check_input(app: str, given: str) -> str:
    """The class's name, or the absolute path of something to read."""
    application = registry().applications[app]
    kinds = (_FOLDER, _FILE) if application.reads_folders else (_FILE,)
    if recipe := application.inputs.get(given):
        if isinstance(recipe, Registered):
            _check_path(f"-input {given} is ", recipe.path, kinds, application.inputs)
        return given
    if not application.reads_files:
        hint = suggest(given, application.inputs)
        raise UsageError(f"-input {given}: {app} reads no file, and has no such class. {hint}")
    return _check_path("-input ", given, kinds, application.inputs)


def check_path_param(app: str, name: str, declared: Parameter, given: str) -> str:
    """The name of a collection or of a library's file, or else an absolute path."""
    built_in: Collection[str] = registry().applications[app].collections
    if declared.library:
        built_in = library_files(declared.library)
    if given in built_in:
        return given
    kind = _FILE if declared.type == "file" else _FOLDER
    return _check_path(f"-param {name}=", given, (kind,), built_in)
