"""Writing a plot, a report or an export, and never over a run's own files."""

from pathlib import Path

from spbench._results import layout
from spbench._results.read import run_folders
from spbench._util.errors import UsageError, describe
from spbench._util.files import replacing


def _is_a_result(file: Path, source: Path | None) -> bool:
    if source and file in (source.resolve(), (source / layout.INDEX_FILE).resolve()):
        return True
    if file.name == layout.INDEX_FILE:
        return any((each / layout.RUN_FILE).exists() for each in run_folders(file.parent))
    return file.name in layout.RUN_FILES and file.with_name(layout.RUN_FILE).exists()


def check_not_a_result(path: Path, source: Path | None, flag: str) -> None:
    if (target := path.resolve()).exists() and _is_a_result(target, source):
        raise UsageError(f"{flag} {path} is a file of the results, and would be overwritten.")


def save_beside_results(
    path: Path, contents: bytes, source: Path | None, flag: str = "-output"
) -> Path:
    """Writes the file, unless it is one of the results. The runs were read from `source`."""
    try:
        # A pipe or a device is written in place. For a folder, this gives the right error.
        if path.exists() and not path.is_file():
            path.write_bytes(contents)
            return path
        target = path.resolve()  # Replacing the target keeps a link a link.
        check_not_a_result(path, source, flag)
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            draft.write_bytes(contents)
    except (OSError, RuntimeError) as error:
        cause = describe(error) if isinstance(error, OSError) else "it is a loop of links"
        raise UsageError(f"{flag} {path}: it cannot be written: {cause}.") from None
    return path
