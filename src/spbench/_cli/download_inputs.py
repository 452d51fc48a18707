from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._errors import UsageError, suggest
from spbench._spec import flags, values

_CLASS = flags.Flag(
    "class", "NAME", "Only these classes, or all [all but huge].", values.names, repeatable=True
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

    The huge class takes gigabytes of disk, so it is prepared only when it is named.
    SPBENCH_INPUT_MIRROR names a folder or URL to use instead of the internet.
    """
    from spbench._inputs.catalog import input_classes
    from spbench._inputs.download import fetch
    from spbench._inputs.prepare import inputs_lock, prepare
    from spbench._registry import registry
    from spbench._spec.selection import match_names
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json

    apps = match_names("-app", app, registry().applications)
    entries = [entry for name in apps for entry in input_classes(name)]
    known = list(dict.fromkeys(entry.name for entry in entries))
    for name in set(class_) - {*known, "all"}:
        raise UsageError(f"-class {name}: there is no such class. {suggest(name, known)}")
    wanted = known if "all" in class_ else class_ or set(known) - {"huge"}
    entries = [entry for entry in entries if entry.name in wanted]

    with ProgressDisplay(quiet) as display:
        for download in dict.fromkeys(each.download for each in entries if force and each.download):
            with inputs_lock(display):
                fetch(download, display, force=True)
        for entry in entries:
            path = prepare(entry, display, force=force)
            if json:
                print_json([{"app": entry.app, "input": entry.name, "path": path and str(path)}])
            elif path and not quiet:
                print(f"{entry.app} {entry.name} is ready: {path}", flush=True)
    return 0
