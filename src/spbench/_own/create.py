"""`new` and `new-app`: a folder with a source that works, and its YAML file."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from spbench import _paths
from spbench._documents import read_document
from spbench._errors import UsageError
from spbench._files import draft_path
from spbench._own import files
from spbench._own.templates import (
    Start,
    application_source,
    built_in_start,
    query_start,
    template_start,
)
from spbench._registry import Form, Ppi, benchmarks_of, built_in, registry
from spbench._spec.selection import one_application, one_benchmark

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


def check_free(name: str, benchmarks: Iterable[str], advice: str = "Choose another.") -> None:
    """`benchmarks` are those that something of this name would add."""
    known = registry()
    plugins = {**known.applications, **known.ppis}
    taken = {*plugins, *known.faults, *(x for each in plugins.values() for x in each.aliases)}
    if name in taken or f"own.{name}" in taken:
        raise UsageError(f"the name {name} is taken. {advice}")
    for each in benchmarks:
        if each in known.by_name:
            raise UsageError(f"the name {name} is taken: there is a benchmark {each}. {advice}")


def names_under(
    name: str, app: str | None, patterns: Sequence[str], runs: Collection[Form]
) -> list[str]:
    """Those that are listed for a benchmark of the user's."""
    ppi = Ppi(description="", patterns=tuple(patterns))
    apps = [key for key, each in registry().applications.items() if set(each.forms) & set(runs)]
    made = [x.name for each in ([app] if app else apps) for x in benchmarks_of(name, "", ppi, each)]
    return [each.removeprefix(f"{app}_") for each in made] if app else made


def add_folder(place: Path, contents: Mapping[str, bytes]) -> None:
    """It appears whole or not at all."""
    if place.exists():
        raise UsageError(f"{place} is there already. Move it, or choose another name.")
    draft = draft_path(place)
    try:
        for name, data in contents.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(data)
        draft.rename(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def source_files(folder: Path) -> dict[str, bytes]:
    """Those in it and below it, by their paths from it."""
    found = (
        x for x in folder.rglob("*") if re.fullmatch(r"\.(c|cc|cpp|h|hh|hpp|inc|ipp|tpp)", x.suffix)
    )
    return {str(each.relative_to(folder)): each.read_bytes() for each in found if each.is_file()}


def _own_start(driver: str) -> Start:
    place = _paths.own() / files.BENCHMARKS / driver.removeprefix("own.")
    described = read_document(place / files.BENCHMARK_FILE, files.BenchmarkFile)
    usual = msgspec.to_builtins(files.BenchmarkFile())
    settings = {k: x for k, x in msgspec.to_builtins(described).items() if x != usual[k]}
    build = registry().ppis[driver].own
    assert build
    main = Path(build.files[0])
    others = source_files(main.parent)
    if build.classic:
        others = {
            k: x
            for k, x in others.items()
            if k != build.left_aside and not k.startswith("operators/")
        }
        others["config.json"] = main.with_name("config.json").read_bytes()
        settings["origin"] = build.folder
    others.pop(main.name, None)
    return Start(main.read_bytes(), settings, others)


def _start_from(name: str) -> tuple[Start, str | None]:
    """With the application that it belongs to, if it is a benchmark."""
    known = registry()
    for driver, ppi in known.ppis.items():
        if name not in known.by_name and name in (driver.removeprefix("own."), *ppi.aliases):
            return (_own_start(driver) if ppi.own else built_in_start(driver, ppi.patterns)), None
    try:
        found = one_benchmark(name)
    except UsageError as error:
        raise UsageError(str(error).replace("-bench ", "-from ", 1)) from None
    if known.ppis[found.driver].own:
        start = _own_start(found.driver)
        start.settings["patterns"] = [] if "classic" in start.settings else [found.pattern]
    elif found.pattern in ("farm", "sequential", "sources") and found.driver == found.ppi:
        start = template_start(found.driver, bool(found.nsources))
    else:
        start = built_in_start(found.driver, [found.pattern])
    return start, found.app


def new_benchmark(
    benchmark: str | None, app: str | None, ppi: str | None, origin: str | None, nsources: bool
) -> tuple[Path, list[str]]:
    """Its source, and the benchmarks that it adds."""
    if not (name := benchmark or ppi):
        raise UsageError(
            "new needs a name: -ppi NAME for every application, or -benchmark NAME -app APP."
        )
    files.check_name("-benchmark" if benchmark else "-ppi", name)
    aliases = {alias: key for key, each in built_in().ppis.items() for alias in each.aliases}
    label = aliases.get(files.check_name("-ppi", ppi), ppi) if benchmark and ppi else None
    if origin:
        start, its_app = _start_from(origin)
    elif app and registry().applications[one_application(app)].query:
        forms = registry().applications[one_application(app)].forms
        able = {x.known_as or key: key for key, x in built_in().ppis.items() if x.form_for(forms)}
        driver = able.get(label or "") or able.get("threads") or "sequential_windows"
        start, its_app = built_in_start(driver, built_in().ppis[driver].patterns[:1]), None
    else:
        start, its_app = (
            template_start(
                label
                if label in built_in().ppis and not built_in().ppis[label].queries
                else "threads",
                nsources,
            ),
            None,
        )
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
    with files.changing() as folder:
        check_free(name, added)
        place = folder / files.BENCHMARKS / name
        described = files.to_yaml(settings, comment)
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
    check_free(name, built_in().combinations({name: [form]}))
    with files.changing() as folder:
        own = (each.removeprefix("own.") for each in registry().ppis if each.startswith("own."))
        check_free(
            name, [*built_in().combinations({name: [form]}), *(f"{name}_{each}" for each in own)]
        )
        contents = {
            f"{name}.cpp": start.source,
            files.APP_FILE: files.to_yaml(settings, _TOOLCHAIN),
        }
        add_folder(folder / files.APPS / name, contents)
    return folder / files.APPS / name / f"{name}.cpp"


def shared_config() -> Path:
    """The file of `global-config`, made if it is not there."""
    with files.changing() as folder:
        if not (file := folder / files.CONFIG_FILE).exists():
            comment = (
                "\n# For all of your own benchmarks and applications. Paths start at this folder.\n"
            )
            files.write(
                file, files.to_yaml({}, comment + "# cxx: clang++\n# flags: -g\n# link: -lmine\n")
            )
    return file
