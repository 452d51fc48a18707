"""The inputs that -input and parameters name: checking the user's files, and preparing classes."""

import os
import stat
from collections.abc import Collection
from pathlib import Path

from spbench._catalog.built_in import built_in
from spbench._catalog.registry import registry
from spbench._inputs.input_class import InputClass
from spbench._inputs.prepare import prepare
from spbench._model.observer import Observer
from spbench._model.recipes import Registered
from spbench._model.registry import DEFAULT_INPUT, Application, Parameter
from spbench._toolchain.builder import build_program
from spbench._toolchain.libraries import library_files, why_unbuildable
from spbench._util.errors import UsageError, describe, suggest
from spbench._util.files import names_a_descriptor

_FILE, _FOLDER = "a regular file", "a folder"


def _check_path(flag: str, given: str, kinds: Collection[str], names: Collection[str]) -> str:
    """The absolute path, if it can be read. `names` are what else the user may have meant."""
    path = Path(given).absolute()
    try:
        status = path.stat()
        kind = {stat.S_IFREG: _FILE, stat.S_IFDIR: _FOLDER}.get(stat.S_IFMT(status.st_mode))
        if kind not in kinds:
            found = kind or "a pipe or a device"
            raise UsageError(f"{flag}{given}: it is {found}, and must be {' or '.join(kinds)}.")
        os.close(os.open(path, os.O_RDONLY))
    except FileNotFoundError:
        hint = suggest(given, names, f"Built in: {', '.join(names) or 'none'}.")
        hint = registry().faults.get("inputs") or hint
        kind = "file" if _FILE in kinds else "folder"
        problem = f"there is no such {kind}, and no built-in input has that name"
        raise UsageError(f"{flag}{given}: {problem}. {hint}") from None
    except OSError as error:
        raise UsageError(f"{flag}{given}: it cannot be read: {describe(error)}.") from None
    if kind == _FILE and status.st_size == 0:
        raise UsageError(f"{flag}{given}: the file is empty.")
    return str(path.resolve() if names_a_descriptor(path) else path)


def split_compressed(application: Application, given: str) -> tuple[str, bool]:
    """The input's name without the suffix of a compressed class, and whether it had that suffix."""
    if (compressed := application.compressed_input) and given not in application.inputs:
        recipe = application.inputs.get(plain := given.removesuffix(compressed.suffix))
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
        raise UsageError(
            f"-input {given}: {app} reads no file, and has no input of that name. {hint}"
        )
    if not application.inputs and given == DEFAULT_INPUT and not Path(given).exists():
        raise UsageError(f"{app} has no built-in input. Name its file with -input.")
    return _check_path("-input ", given, kinds, application.inputs)


def check_path_param(app: str, name: str, declared: Parameter, given: str) -> str:
    """The name of a collection or of a library's file, or else an absolute path."""
    collections = registry().applications[app].collections
    names = library_files(declared.library) if declared.library else collections
    kind = _FILE if declared.type == "file" else _FOLDER
    return given if given in names else _check_path(f"-param {name}=", given, (kind,), names)


def input_class(app: str, name: str) -> InputClass:
    return InputClass(app, name, registry().applications[app])


def why_no_video_tool() -> str | None:
    return why_unbuildable(built_in().tools["video"].libraries)


def prepare_input(
    entry: InputClass, observer: Observer, compressed: bool = False, force: bool = False
) -> Path | None:
    """The class's path, made if it is missing or was changed. A generated stream has none."""

    def video_tool() -> Path:
        if reason := why_no_video_tool():
            raise UsageError(f"a video cannot be prepared: {reason}")
        return build_program("tool_video", built_in().plugins(), observer)

    return prepare(entry, observer, video_tool, compressed, force)
