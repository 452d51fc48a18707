"""-output: files that are replaced only by the whole output of a run that ended well."""

import os
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from spbench._catalog.registry import registry
from spbench._util.errors import UsageError, describe
from spbench._util.files import draft_path, names_a_descriptor

# csrc/apps/common/video/video_writer.cpp has a codec for each of these.
_VIDEO_SUFFIXES = (".mp4", ".mov", ".avi", ".mkv")
_USUAL_SUFFIX = {"bytes": ".out", "table": ".csv", "video": ".mp4", "video and table": ".mp4"}


@dataclass(frozen=True)
class Output:
    path: Path
    draft: Path | None  # A device or a pipe has no draft, and is written directly.
    is_table: bool  # The file is the table of an application that also writes a video.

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


def _output(path: Path, is_table: bool = False, draft_suffix: str = "") -> Output:
    if path.exists() and not path.is_file():
        return Output(path, None, is_table)
    path = path.resolve()  # Writing to a link's target keeps the link.
    return Output(path, Path(f"{draft_path(path)}{draft_suffix}"), is_table)


def _table_beside(video: Path, header: bytes) -> Output:
    """The table beside a video. The user did not name it, so it replaces only an older table."""
    path = video.with_suffix(".csv")
    if path.exists():
        start = b""
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(len(header))
        if start != header:
            raise UsageError(
                f"-output {video}: the table would replace {path}, which is not an earlier table. "
                "Move it, or choose another name."
            )
    return _output(path, is_table=True)


def outputs_for(given: str, app: str, run_id: str) -> list[Output]:
    """A run's output files, with the named one first. In a folder, each run has its own."""
    application = registry().applications[app]
    path = Path(given)
    if _is_folder(given):
        path /= run_id + _USUAL_SUFFIX[application.writes]
    if not application.writes_video:
        return [_output(path)]
    if path.suffix.lower() == ".csv":
        return [_output(path, is_table=True)]
    video = _output(path, draft_suffix=path.suffix)  # The suffix chooses the video's format.
    if path.suffix.lower() not in _VIDEO_SUFFIXES or video.draft is None:
        raise UsageError(
            f"-output {given}: {app} writes a video, so name a regular file that ends in "
            f"{', '.join(_VIDEO_SUFFIXES)}, or in .csv for only its table, or a folder."
        )
    if application.writes == "video":
        return [video]
    return [video, _table_beside(path, application.table_header.encode())]


def written_paths(given: str, app: str) -> list[Path]:
    """The folder or the files that -output names."""
    return [Path(given), *(each.path for each in outputs_for(given, app, "trial"))]


def _would_overwrite(output: Path, inputs: Collection[Path]) -> bool:
    """Whether the output is an input or lies in one. A table among photos is not an input."""
    holders = [] if output.suffix.lower() == ".csv" else output.parents
    return output.exists() and any(
        place.samefile(each) for place in (output, *holders) for each in inputs
    )


def check_output(
    given: str, apps: Collection[str], inputs: Collection[Path], same_each_run: bool
) -> None:
    """Raises UsageError now for what would fail, or do harm, after the first run."""
    if names_a_descriptor(given):
        raise UsageError(
            f"-output {given}: a run has a process of its own, which does not share this one's "
            "open files. Name a file, or a pipe made with mkfifo."
        )
    try:
        if not (same_each_run or _is_folder(given) or Path(given).is_char_device()):
            raise UsageError(
                f"-output {given}: these runs or sources differ in their output, and would "
                "overwrite each other's. Name a folder, with a slash at the end."
            )
        if _is_folder(given):
            Path(given).mkdir(parents=True, exist_ok=True)
        for output in (each for app in apps for each in outputs_for(given, app, "trial")):
            _check_file(output, inputs)
    except OSError as error:
        raise UsageError(f"-output {given}: it cannot be written: {describe(error)}.") from None
    except RuntimeError:
        raise UsageError(f"-output {given}: it is a loop of links.") from None


def notice_of_one_file(given: str, runs: int) -> str | None:
    if runs < 2 or _is_folder(given) or (Path(given).exists() and not Path(given).is_file()):
        return None
    return (
        f"-output {given} is one file, and will hold the output of the last run that ends "
        "well. With a slash at its end, it names a folder in which each run has its own."
    )


def _check_file(output: Output, inputs: Collection[Path]) -> None:
    if _would_overwrite(output.path, inputs):
        raise UsageError(
            f"-output {output.path} is the input or a part of it, and would overwrite it."
        )
    if output.path.exists() and not os.access(output.path, os.W_OK):
        raise UsageError(f"-output {output.path}: the file is read-only.")
    if output.draft:
        output.draft.parent.mkdir(parents=True, exist_ok=True)
        output.draft.touch()
        output.discard()
