"""`new` and `new-app`: a folder with a source that works, and its YAML file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from spbench._catalog.authoring.templates import (
    Start,
    application_source,
    built_in_start,
    query_start,
    template_start,
)
from spbench._catalog.authoring.writing import (
    add_folder,
    changing,
    check_free,
    names_under,
    source_files,
    to_yaml,
    write,
)
from spbench._catalog.built_in import built_in, ppi_named
from spbench._catalog.registry import registry
from spbench._catalog.selection import one_application, one_benchmark
from spbench._catalog.workspace import files
from spbench._model.registry import Form, pattern_endings
from spbench._util import paths
from spbench._util.documents import read_document
from spbench._util.errors import UsageError

_TOOLCHAIN = """
# Its own build, after any from `spbench global-config`. Paths start at this folder.
# cxx: clang++
# flags: -O2 -g -I include
# link: -L lib -lmine
# libraries: [tbb]    # those that spbench finds: tbb, openmp, fastflow, bz2, opencv_imgproc, ...

# What -param takes.
# params:
#   chunk: {type: integer, default: 8, min: 1, help: Items for each task}
"""
_FLAGS = """
# The flags that it honours. Any other is refused.
# queue: 10    # the default of -queue
# waits: [block, spin]
# pins: false
# nsources: true    # for a pattern that is declared with ppi.chains
"""
_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class compl concept const consteval constexpr constinit const_cast continue co_await
co_return co_yield decltype default delete do double dynamic_cast else enum explicit export extern
false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
operator or or_eq private protected public register reinterpret_cast requires return short signed
sizeof static static_assert static_cast struct switch template this thread_local throw true try
typedef typeid typename union unsigned using virtual void volatile wchar_t while xor xor_eq
"""
_CLASSES = {"test": 1000, "small": 100_000, "medium": 10**6, "large": 10**7, "huge": 10**8}


def _own_start(adapter_name: str) -> Start:
    place = paths.own() / files.BENCHMARKS / adapter_name.removeprefix("own.")
    described = read_document(place / files.BENCHMARK_FILE, files.BenchmarkFile)
    usual = msgspec.to_builtins(files.BenchmarkFile())
    settings = {k: x for k, x in msgspec.to_builtins(described).items() if x != usual[k]}
    build = registry().adapters[adapter_name].own
    assert build
    main = Path(build.files[0])
    others = source_files(main.parent)
    if build.classic:
        others = {
            k: x
            for k, x in others.items()
            if k != build.hidden_header and not k.startswith("operators/")
        }
        others["config.json"] = main.with_name("config.json").read_bytes()
        settings["origin"] = build.folder
    others.pop(main.name, None)
    return Start(main.read_bytes(), settings, others)


def _start_from(name: str) -> tuple[Start, str | None]:
    """With the application that it belongs to, if it is a benchmark."""
    known = registry()
    for adapter_name, ppi in known.adapters.items():
        if name not in known.by_name and name in (adapter_name.removeprefix("own."), *ppi.aliases):
            return (
                _own_start(adapter_name) if ppi.own else built_in_start(adapter_name, ppi.patterns)
            ), None
    try:
        found = one_benchmark(name)
    except UsageError as error:
        raise UsageError(str(error).replace("-bench ", "-from ", 1)) from None
    if found.adapter.own:
        start = _own_start(found.adapter_name)
        start.settings["patterns"] = [] if "classic" in start.settings else [found.pattern]
    elif found.pattern in ("farm", "sequential", "sources") and found.adapter_name == found.ppi:
        start = template_start(found.adapter_name, bool(found.nsources))
    else:
        start = built_in_start(found.adapter_name, [found.pattern])
    return start, found.app


def _fresh_start(ppi: str | None, app: str | None, nsources: bool) -> Start:
    """A source for that PPI if it can run the application, and for one that can otherwise."""
    forms = registry().applications[one_application(app)].forms if app else ("chain",)
    able = {x.ppi: name for name, x in built_in().adapters.items() if x.form_for(forms)}
    roles = built_in().roles
    name = able.get(ppi or "") or able.get(roles.template_ppi) or able[roles.reference_ppi]
    return template_start(name, nsources and "chain" in forms)


def new_benchmark(
    benchmark: str | None, app: str | None, ppi: str | None, origin: str | None, nsources: bool
) -> tuple[Path, list[str]]:
    """Its source, and the benchmarks that it adds."""
    if not (name := benchmark or ppi):
        raise UsageError(
            "new needs a name: -ppi NAME for every application, or -benchmark NAME -app APP."
        )
    files.check_name("-benchmark" if benchmark else "-ppi", name)
    label = ppi_named(files.check_name("-ppi", ppi)) if benchmark and ppi else None
    start, its_app = _start_from(origin) if origin else (_fresh_start(label, app, nsources), None)
    settings, is_classic = start.settings, "classic" in start.settings
    app = one_application(app) if app else its_app if benchmark or is_classic else None
    runs = settings.get("runs") or ["chain"]
    if app and not set(registry().applications[app].forms) & set(runs):
        raise UsageError(f"-from {origin}: it runs a {' or a '.join(runs)}, which {app} is not.")
    if is_classic and app != its_app:
        raise UsageError(
            f"-from {origin}: a classic benchmark is written for one application, {its_app}."
        )
    if (
        origin
        and nsources
        and not (settings.get("nsources") or (is_classic and registry().by_name[origin].nsources))
    ):
        raise UsageError(f"-nsources: {origin} takes one source. Drop one of -from and -nsources.")
    if is_classic:
        settings |= {"classic": f"{name}.cpp", "ppi": label or settings.get("ppi")}
    else:
        settings |= {"app": app, "ppi": label or (settings.get("ppi") if app else None)}
    added = names_under(name, app, settings.get("patterns") or ["classic"], runs)
    check_free(name, added)  # now too, so that a refusal leaves no folder behind
    comment = "" if is_classic else _TOOLCHAIN + _FLAGS
    with changing() as folder:
        check_free(name, added)
        place = folder / files.BENCHMARKS / name
        described = to_yaml(settings, comment)
        add_folder(
            place, start.others | {f"{name}.cpp": start.source, files.BENCHMARK_FILE: described}
        )
    return place / f"{name}.cpp", added


def new_application(
    name: str, operators: Sequence[str], about: Mapping[str, str | None], form: Form
) -> Path:
    """Its source."""
    files.check_name("-app", name, files.IDENTIFIER)
    for place, each in enumerate(operators):
        files.check_name("-operators", each, files.IDENTIFIER)
        if (
            each in _KEYWORDS.split()
            or each.lower() in ("source", "sink", "item")
            or re.match(r"_[A-Z_]", each)
        ):
            raise UsageError(
                f"-operators {each}: C++ or the application itself has that name. Choose another."
            )
        if each in operators[:place]:
            raise UsageError(f"-operators: {each} is there twice.")
    start = (
        query_start(form)
        if form != "chain"
        else Start(application_source(operators), {"operators": list(operators)})
    )
    settings = {**about, "classes": _CLASSES, **start.settings}
    built_in_names = [
        f"{name}_{ending}"
        for each in built_in().adapters.values()
        if each.form_for([form])
        for ending in pattern_endings(each.ppi, each.patterns) | each.for_sources
    ]
    check_free(name, built_in_names)
    with changing() as folder:
        own = (f"{name}_{each.ppi}" for each in registry().adapters.values() if each.own)
        check_free(name, [*built_in_names, *own])
        contents = {
            f"{name}.cpp": start.source,
            files.APP_FILE: to_yaml(settings, _TOOLCHAIN),
        }
        add_folder(folder / files.APPS / name, contents)
    return folder / files.APPS / name / f"{name}.cpp"


def shared_config() -> Path:
    """The file of `global-config`, made if it is not there."""
    with changing() as folder:
        if not (file := folder / files.CONFIG_FILE).exists():
            comment = (
                "\n# For all of your own benchmarks and applications. Paths start at this folder.\n"
            )
            write(file, to_yaml({}, comment + "# cxx: clang++\n# flags: -g\n# link: -lmine\n"))
    return file
