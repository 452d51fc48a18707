"""`download-inputs`: prepares input classes before any run needs them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from spbench._catalog.inputs import input_class, prepare_input, why_no_video_tool
from spbench._catalog.registry import registry
from spbench._catalog.selection import match_names
from spbench._inputs.download import fetch
from spbench._inputs.input_class import InputClass
from spbench._inputs.manifest import Download, manifest
from spbench._inputs.prepare import inputs_lock
from spbench._inputs.rate_tables import recorded_file
from spbench._model.observer import Observer
from spbench._model.time_pattern import RECORDED
from spbench._util.errors import UsageError, suggest


def _wanted(apps: Sequence[str], names: Sequence[str]) -> dict[tuple[InputClass, bool], None]:
    """The classes with those names, and their collections, each with whether it is compressed."""
    classes = [input_class(app, x) for app in apps for x in registry().applications[app].inputs]
    known = list(dict.fromkeys(entry.name for entry in classes))
    compressed = (each.compressed_input for each in registry().applications.values())
    suffixes = ["", *(each.suffix for each in compressed if each)]
    for name in set(names) - {"all", *(x + suffix for x in known for suffix in suffixes)}:
        raise UsageError(f"-class {name}: there is no such class. {suggest(name, known)}")
    if not names or "all" in names:
        names = [*names, *(x for x in known if names or not x.startswith("huge"))]
    wanted: dict[tuple[InputClass, bool], None] = {}
    for entry in classes:
        for suffix in suffixes:
            if entry.name + suffix in names:
                wanted[entry, bool(suffix and entry.application.compressed_input)] = None
                wanted |= {(each, False): None for each in entry.collections().values()}
    return wanted


def download_classes(
    apps: Sequence[str],
    names: Sequence[str],
    force: bool,
    observer: Observer,
    on_ready: Callable[[InputClass, Path | None], None],
) -> list[Download]:
    """Returns the downloads that were used. With nothing named, recorded rates are fetched too."""
    wanted = _wanted(match_names("-app", apps, registry().applications), names)
    video_apps = dict.fromkeys(entry.app for entry, _ in wanted if entry.recipe.needs_video_tool)
    if video_apps and (reason := why_no_video_tool()):
        wanted = {each: None for each in wanted if each[0].app not in video_apps}
        if video_apps.keys() & apps or not wanted:
            raise UsageError(f"the inputs of {', '.join(video_apps)} cannot be prepared: {reason}")
        observer.notice(f"Skipping {', '.join(video_apps)}: {reason}")
    downloads = dict.fromkeys(entry.download for entry, _ in wanted if entry.download)
    for download in downloads if force else ():
        with inputs_lock(observer):
            fetch(download, observer, force=True)
    for entry, compressed in wanted:
        on_ready(entry, prepare_input(entry, observer, compressed, force))
    for name in () if apps or names else RECORDED:
        recorded_file(name, observer, force)
        downloads[manifest()[name]] = None
    return list(downloads)
