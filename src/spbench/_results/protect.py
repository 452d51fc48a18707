"""Writing a plot, a report or an export, and never over a run's own files."""

from pathlib import Path

from spbench._results import layout
from spbench._results.read import run_folders
from spbench._util.errors import UsageError, describe
from spbench._util.files import replacing

_OF_A_RUN = (
    layout.RUN_FILE,
    layout.TRACE_FILE,
    layout.HISTOGRAMS_FILE,
    layout.OPERATORS_FILE,
    layout.BATCHES_FILE,
    layout.SWITCHES_FILE,
)


def _is_a_result(file: Path, source: Path | None) -> bool:
    if source and file in (source.resolve(), (source / layout.INDEX_FILE).resolve()):
        return True
    if file.name == layout.INDEX_FILE:
        return any((each / layout.RUN_FILE).exists() for each in run_folders(file.parent))
    return file.name in _OF_A_RUN and file.with_name(layout.RUN_FILE).exists()


def save_beside_results(path: Path, contents: bytes, source: Path | None) -> Path:
    """`source` is where the runs were read from."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device, or a folder, which fails
            path.write_bytes(contents)
            return path
        target = path.resolve()  # a link stays a link
        if target.exists() and _is_a_result(target, source):
            raise UsageError(f"-output {path} is a file of the results, and would be overwritten.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as draft:
            draft.write_bytes(contents)
    except (OSError, RuntimeError) as error:
        cause = describe(error) if isinstance(error, OSError) else "it is a loop of links"
        raise UsageError(f"-output {path}: it cannot be written: {cause}.") from None
    return path
