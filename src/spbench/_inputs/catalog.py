"""What each input class is, and whether a user's own input will do."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from spbench import _paths
from spbench._errors import UsageError, describe, suggest
from spbench._files import names_a_descriptor
from spbench._inputs.manifest import Download, manifest
from spbench._registry import CountedInput, DownloadedInput, GeneratedInput, registry


@dataclass(frozen=True)
class InputClass:
    app: str
    name: str

    @property
    def recipe(self) -> CountedInput | GeneratedInput | DownloadedInput:
        return registry().applications[self.app].inputs[self.name]

    @property
    def download(self) -> Download | None:
        recipe = self.recipe
        return manifest()[recipe.download] if isinstance(recipe, DownloadedInput) else None

    @property
    def size_bytes(self) -> int | None:
        recipe = self.recipe
        if isinstance(recipe, DownloadedInput):
            return manifest()[recipe.download].unpacked_bytes * recipe.copies
        return recipe.bytes if isinstance(recipe, GeneratedInput) else None

    @property
    def description(self) -> str:
        recipe = self.recipe
        if isinstance(recipe, CountedInput):
            return f"{recipe.items:,} items, made during the run"
        if isinstance(recipe, GeneratedInput):
            return "generated text"
        repeated = f", repeated {recipe.copies} times" if recipe.copies > 1 else ""
        return manifest()[recipe.download].title + repeated

    def path(self, compressed: bool = False) -> Path | None:
        """Where its file is once prepared. None for a class that has no file."""
        if isinstance(self.recipe, CountedInput):
            return None
        return _paths.cache() / "inputs" / self.app / (self.name + (".bz2" if compressed else ""))


def input_classes(app: str) -> list[InputClass]:
    return [InputClass(app, name) for name in registry().applications[app].inputs]


def check_input(app: str, given: str) -> str:
    """The class's name, or the absolute path of a file that has something to read."""
    application = registry().applications[app]
    if given in application.inputs:
        return given
    if not application.reads_files:
        hint = suggest(given, application.inputs)
        raise UsageError(f"-input {given}: {app} reads no file, and has no such class. {hint}")
    path = Path(given).absolute()
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise UsageError(f"-input {given}: it is {kind}, and {app} reads a regular file.")
        os.close(os.open(path, os.O_RDONLY))
    except FileNotFoundError:
        hint = suggest(given, application.inputs, f"The classes: {', '.join(application.inputs)}.")
        raise UsageError(f"-input {given}: there is no such file or class. {hint}") from None
    except OSError as error:
        raise UsageError(f"-input {given}: it cannot be read: {describe(error)}.") from None
    if status.st_size == 0:
        raise UsageError(f"-input {given}: the file is empty, so there is nothing to measure.")
    return str(path.resolve() if names_a_descriptor(path) else path)
