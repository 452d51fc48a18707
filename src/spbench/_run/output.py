"""-output: a file that is replaced only by the whole output of a run that ended well."""

import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from spbench._errors import UsageError, describe
from spbench._files import draft_path, names_a_descriptor


@dataclass(frozen=True)
class Output:
    path: Path
    draft: Path | None  # None for a device or a pipe, which is written directly

    def keep(self) -> None:
        if self.draft:
            if self.path.exists():
                shutil.copymode(self.path, self.draft)
            self.draft.replace(self.path)

    def discard(self) -> None:
        if self.draft:
            self.draft.unlink(missing_ok=True)


def _is_folder(given: str) -> bool:
    return given.endswith("/") or Path(given).is_dir()


def output_for(given: str, run_id: str) -> Output:
    """In a folder, each run has a file of its own."""
    path = Path(given) / f"{run_id}.out" if _is_folder(given) else Path(given)
    if path.exists() and not path.is_file():
        return Output(path, None)
    path = path.resolve()  # a link stays a link
    return Output(path, draft_path(path))


def check_output(given: str, inputs: Collection[Path], same_each_run: bool) -> None:
    """Raises UsageError now for what would fail, or do harm, after the first run."""
    if names_a_descriptor(given):
        raise UsageError(
            f"-output {given}: a run has a process of its own, which does not share this one's "
            "open files. Name a file, or a pipe made with mkfifo."
        )
    try:
        if any(Path(given).exists() and Path(given).samefile(each) for each in inputs):
            raise UsageError(f"-output {given} is the input, and would overwrite it.")
        if not (same_each_run or _is_folder(given) or Path(given).is_char_device()):
            raise UsageError(
                f"-output {given}: these runs differ in their output, and would overwrite each "
                "other's. Name a folder, with a slash at the end."
            )
        if _is_folder(given):
            Path(given).mkdir(parents=True, exist_ok=True)
        output = output_for(given, "trial")
        if output.path.exists() and not os.access(output.path, os.W_OK):
            raise UsageError(f"-output {given}: the file is read-only.")
        if output.draft:
            output.draft.parent.mkdir(parents=True, exist_ok=True)
            output.draft.touch()
            output.discard()
    except OSError as error:
        raise UsageError(f"-output {given}: it cannot be written: {describe(error)}.") from None
    except RuntimeError:
        raise UsageError(f"-output {given}: it is a loop of links.") from None
