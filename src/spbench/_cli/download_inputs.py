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

    The huge classes take up to 4.2 GB of disk, so they are prepared only when they are named.
    With no flag, it also fetches the recorded rates of -freq-pattern.
    SPBENCH_INPUT_MIRROR names a folder or URL to use instead of the internet.
    """
    from spbench._inputs.catalog import input_classes
    from spbench._inputs.download import fetch
    from spbench._inputs.manifest import manifest
    from spbench._inputs.prepare import inputs_lock, prepare
    from spbench._inputs.shapes import recorded_file
    from spbench._inputs.video import why_no_video_tool
    from spbench._registry import registry
    from spbench._spec.selection import match_names
    from spbench._spec.time_pattern import RECORDED
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json

    apps = match_names("-app", app, registry().applications)
    entries = [entry for name in apps for entry in input_classes(name)]
    known = list(dict.fromkeys(entry.name for entry in entries))
    compressed = {name[:-2] for name in class_ if name.endswith("_d") and name[:-2] in known}
    plain = [name for name in class_ if name[:-2] not in compressed or name in known]
    class_ = [*plain, *compressed]
    for name in set(class_) - {*known, "all"}:
        raise UsageError(f"-class {name}: there is no such class. {suggest(name, known)}")
    wanted = known if "all" in class_ else class_ or [n for n in known if not n.startswith("huge")]
    entries = [entry for entry in entries if entry.name in wanted]
    entries = list(
        dict.fromkeys(each for entry in entries for each in (entry, *entry.collections()))
    )

    with ProgressDisplay(quiet) as display:
        filmed = dict.fromkeys(entry.app for entry in entries if entry.recipe.needs_video_tool)
        if filmed and (reason := why_no_video_tool()):
            entries = [entry for entry in entries if entry.app not in filmed]
            if filmed.keys() & app or not entries:
                raise UsageError(f"the inputs of {', '.join(filmed)} cannot be prepared: {reason}")
            display.notice(f"Skipping {', '.join(filmed)}: {reason}")
        downloads = dict.fromkeys(entry.download for entry in entries if entry.download)
        for download in downloads if force else ():
            with inputs_lock(display):
                fetch(download, display, force=True)
        for entry in entries:
            packed = (
                entry.name in compressed
                and "decompress" in registry().applications[entry.app].params
            )
            if packed and entry.name in plain:
                prepare(entry, display, force=force)
            path = prepare(entry, display, packed, force)
            if json:
                print_json(
                    [
                        {"app": entry.app, "input": entry.name, "path": path and str(path)}
                        | entry.terms
                    ]
                )
            elif path and not quiet:
                print(f"{entry.app} {entry.name} is ready: {path}", flush=True)
        for name in () if app or class_ else RECORDED:
            recorded_file(name, display, force)
            downloads[manifest()[name]] = None
    if downloads and not quiet and not json:
        print("", *(download.attribution for download in downloads), sep="\n")
    return 0
