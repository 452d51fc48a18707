"""`new` and `new-app`: a folder with a source that works, and its YAML file."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from spbench._catalog.authoring import templates, writing
from spbench._catalog.authoring.templates import InitialFiles
from spbench._catalog.authoring.writing import add_folder, changing, check_free, to_yaml
from spbench._catalog.built_in import built_in, ppi_named
from spbench._catalog.registry import registry
from spbench._catalog.selection import one_application, one_benchmark
from spbench._catalog.workspace import files
from spbench._model.registry import Form, pattern_endings
from spbench._util import paths
from spbench._util.documents import read_document
from spbench._util.errors import UsageError

_TOOLCHAIN_COMMENT = """
# To use a key below, remove the # before it.

# How this code is built. These keys follow those of `spbench global-config`, and paths start at
# this folder.
# cxx: clang++
# flags: -O2 -g -I include
# link: -L lib -lmine
# libraries: [tbb]    # spbench finds these: tbb, openmp, fastflow, bz2, opencv_imgproc, ...

# The parameters that -param may set. The code reads this one with params.integer("chunk").
# params:
#   chunk: {type: integer, default: 8, min: 1, help: Items for each task}
"""
_CONFIG_COMMENT = """
# How all your own benchmarks and applications are built. Paths start at this folder.
# cxx: clang++
# flags: -g
# link: -lmine
"""
_FLAGS_COMMENT = """
# The flags that this code honours. spbench refuses a flag that the code would ignore.
# queue: 10    # It honours -queue, and this is the default.
# waits: [block, spin]    # It honours these values of -wait.
# pins: false    # It does not call stream.pin, so -pin is refused.
# workers: [pipe-farm]    # These patterns honour -workers, through Settings::workers_of.
# nsources: true    # It takes several sources, since it declares its pattern with ppi.chains.
"""
_PROGRAM_COMMENT = """
# Both commands run in `folder`, whose path starts here, and no shell reads them. In `program`,
# {nthreads} stands for -nthreads, and a parameter's name in braces for its value.
# build: cargo build --release
# transport: tcp
# match: 'id=(\\d+)'
# ready: Listening

# What -param takes.
# params:
#   chunk: {type: integer, default: 8, min: 1, help: Lines for each task}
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


def _copy_of_own(adapter_name: str) -> InitialFiles:
    folder = paths.own() / files.BENCHMARKS / adapter_name.removeprefix("own.")
    declared = read_document(folder / files.BENCHMARK_FILE, files.BenchmarkFile)
    usual = msgspec.to_builtins(files.BenchmarkFile())
    settings = {k: x for k, x in msgspec.to_builtins(declared).items() if x != usual[k]}
    if declared.program:
        raise UsageError(f"-from {folder.name}: that is a program. Copy its folder, {folder}.")
    build = registry().adapters[adapter_name].own
    assert build
    main = Path(build.files[0])
    others = writing.source_files(main.parent)
    if build.classic:
        others = {name: x for name, x in others.items() if not name.startswith("operators/")}
        others.pop(build.hidden_header, None)
        others["config.json"] = main.with_name("config.json").read_bytes()
        settings["origin"] = build.folder
    others.pop(main.name, None)
    return InitialFiles(main.read_bytes(), settings, others)


def _files_from(name: str) -> tuple[InitialFiles, str | None]:
    """The files for `-from name`, and the application if the name is a benchmark's."""
    known = registry()
    for key, adapter in known.adapters.items():
        if name not in known.by_name and name in (key.removeprefix("own."), *adapter.aliases):
            if adapter.own:
                return _copy_of_own(key), None
            return templates.adapter_copy(key, adapter.patterns), None
    try:
        found = one_benchmark(name)
    except UsageError as error:
        raise UsageError(str(error).replace("-bench ", "-from ", 1)) from None
    if found.adapter.own:
        initial = _copy_of_own(found.adapter_name)
        initial.settings["patterns"] = [] if "classic" in initial.settings else [found.pattern]
        initial.settings["workers"] = [x for x in found.adapter.workers if x == found.pattern]
    elif found.nsources or found.pattern == found.adapter.patterns[0]:  # Templates cover these.
        initial = templates.template_files(found.adapter_name, bool(found.nsources))
    else:
        initial = templates.adapter_copy(found.adapter_name, [found.pattern])
    return initial, found.app


def _files_for(ppi: str | None, app: str | None, nsources: bool) -> InitialFiles:
    """A source for that PPI if it can run the application, and for one that can otherwise."""
    forms = registry().applications[one_application(app)].forms if app else ("chain",)
    able = {
        x.ppi: name
        for name, x in built_in().adapters.items()
        if x.form_for(forms) and not x.runs_a_program
    }
    roles = built_in().roles
    name = able.get(ppi or "") or able.get(roles.template_ppi) or able[roles.reference_ppi]
    return templates.template_files(name, nsources and "chain" in forms)


def new_program(name: str, app: str | None, settings: Mapping[str, str]) -> tuple[Path, list[str]]:
    """Writes the program's folder. Returns its file, and the benchmark that it adds."""
    folder = paths.own() / files.BENCHMARKS / files.check_name("-ppi", name)
    if app and "chain" in registry().applications[app := one_application(app)].forms:
        raise UsageError(f"-app {app}: a program gets lines, or the records of a query.")
    check_free(name, [name])
    here = os.path.relpath(Path.cwd(), folder.resolve())
    contents = to_yaml({"app": app, **settings, "folder": here}, _PROGRAM_COMMENT)
    with changing():
        check_free(name, [name])
        add_folder(folder, {files.BENCHMARK_FILE: contents})
    return folder / files.BENCHMARK_FILE, [name]


def new_benchmark(
    benchmark: str | None, app: str | None, ppi: str | None, origin: str | None, nsources: bool
) -> tuple[Path, list[str]]:
    """Writes the benchmark's folder. Returns its source, and the benchmarks that it adds."""
    if not (name := benchmark or ppi):
        raise UsageError(
            "new needs a name: -ppi NAME for every application, or -benchmark NAME -app APP."
        )
    files.check_name("-benchmark" if benchmark else "-ppi", name)
    label = ppi_named(files.check_name("-ppi", ppi)) if benchmark and ppi else None
    initial, its_app = _files_from(origin) if origin else (_files_for(label, app, nsources), None)
    settings, is_classic = initial.settings, "classic" in initial.settings
    app = one_application(app) if app else its_app if benchmark or is_classic else None
    runs = settings.get("runs") or ["chain"]
    if app and not set(registry().applications[app].forms) & set(runs):
        raise UsageError(f"-from {origin}: it runs a {' or a '.join(runs)}, which {app} is not.")
    if is_classic and app != its_app:
        raise UsageError(
            f"-from {origin}: a classic benchmark is written for one application, {its_app}."
        )
    lacks_sources = nsources and not settings.get("nsources")
    if origin and lacks_sources and not (is_classic and registry().by_name[origin].nsources):
        raise UsageError(f"-nsources: {origin} takes one source. Drop one of -from and -nsources.")
    if is_classic:
        settings |= {"classic": f"{name}.cpp", "ppi": label or settings.get("ppi")}
    else:
        settings |= {"app": app, "ppi": label or (settings.get("ppi") if app else None)}
    added = writing.benchmark_names(name, app, settings.get("patterns") or ["classic"], runs)
    check_free(name, added)  # A refusal before the lock is taken leaves no spbench-own/ behind.
    comment = "" if is_classic else _TOOLCHAIN_COMMENT + _FLAGS_COMMENT
    contents = {f"{name}.cpp": initial.source, files.BENCHMARK_FILE: to_yaml(settings, comment)}
    with changing() as folder:
        check_free(name, added)
        add_folder(folder / files.BENCHMARKS / name, initial.others | contents)
    return folder / files.BENCHMARKS / name / f"{name}.cpp", added


def new_application(
    name: str, operators: Sequence[str], about: Mapping[str, str | None], form: Form
) -> Path:
    """Writes the application's folder, and returns its source.

    A chain with no `operators` starts from the template of typed steps.
    """
    files.check_name("-app", name, files.IDENTIFIER)
    for place, each in enumerate(operators):
        files.check_name("-operators", each, files.IDENTIFIER)
        is_reserved = each in _KEYWORDS.split() or re.match(r"_[A-Z_]", each)
        if is_reserved or each.lower() in ("source", "sink", "item"):
            raise UsageError(
                f"-operators {each}: C++ or the application itself has that name. Choose another."
            )
        if each in operators[:place]:
            raise UsageError(f"-operators: {each} is there twice.")
    initial = templates.chain_files(operators) if form == "chain" else templates.query_files(form)
    settings = {**about, "classes": _CLASSES, **initial.settings}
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
            f"{name}.cpp": initial.source,
            files.APP_FILE: to_yaml(settings, _TOOLCHAIN_COMMENT),
        }
        add_folder(folder / files.APPS / name, contents)
    return folder / files.APPS / name / f"{name}.cpp"


def shared_config() -> Path:
    """The file of `global-config`, made if it is not there."""
    with changing() as folder:
        if not (file := folder / files.CONFIG_FILE).exists():
            writing.write(file, to_yaml({}, _CONFIG_COMMENT))
    return file
