from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from spbench._cli.command import parsed_command
from spbench._model import flags

if TYPE_CHECKING:
    from spbench._inputs.input_class import InputClass

_CLASS = flags.names_flag(
    "class", "Prepare only these input sizes, such as small,medium, or all [all but huge]."
)
_FORCE = flags.Flag("force", None, "Fetch and prepare again what is already there.")


@parsed_command("download-inputs", [flags.APP, _CLASS, _FORCE, flags.QUIET, flags.JSON])
def download_inputs(
    app: Sequence[str] = (),
    class_: Sequence[str] = (),
    force: bool = False,
    quiet: bool = False,
    json: bool = False,
) -> int:
    """Fetch, verify and prepare inputs ahead of time.

    The huge classes take up to 4.2 GB of disk, so they are prepared only when they are named.
    With no flag, it also fetches the recorded rates of -freq-pattern.
    SPBENCH_INPUT_MIRROR names a folder or URL to use instead of the internet.
    """
    from spbench._catalog.input_download import download_classes
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json

    def tell_of(entry: InputClass, path: Path | None) -> None:
        if json:
            place = {"app": entry.app, "input": entry.name, "path": path and str(path)}
            print_json([place | entry.terms])
        elif path and not quiet:
            print(f"{entry.app} {entry.name} is ready: {path}", flush=True)

    with ProgressDisplay(quiet) as display:
        downloads = download_classes(app, class_, force, display, tell_of)
    if downloads and not quiet and not json:
        print("", *(download.attribution for download in downloads), sep="\n")
    return 0
