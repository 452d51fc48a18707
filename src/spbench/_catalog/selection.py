"""Which benchmarks -bench, -app and -ppi mean."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase

from spbench._catalog.built_in import built_in, example_app, ppi_named
from spbench._catalog.registry import registry, reread_own
from spbench._model.registry import Benchmark
from spbench._util.errors import UsageError, suggest

_NOUNS = {"-bench": "benchmark", "-app": "application", "-ppi": "PPI"}


def _refuse_faulty(wanted: str) -> None:
    """A name may be unknown only because the file that would declare it cannot be read."""
    for name, fault in registry().faults.items():
        if f"_{name}_" in f"_{wanted}_" or fnmatchcase(name, wanted):
            raise UsageError(fault)


def _benchmark_hint(wanted: str, known: Collection[str]) -> str:
    if f"own.{wanted}" in registry().adapters:
        return f"It is a PPI: name an application too, as in {example_app()}_{wanted}."
    if (app := wanted.partition("_")[0]) not in registry().applications:
        return suggest(wanted, known, "See `spbench list`.")
    nearest = suggest(wanted, [each for each in known if each.startswith(f"{app}_")], "")
    return f"{nearest} `spbench list -app {app}` shows the PPIs that can run {app}.".lstrip()


def match_names(flag: str, wanted: Sequence[str], known: Collection[str]) -> list[str]:
    """The known names that match, in the order asked for. An empty `wanted` matches all."""
    apps = registry().applications
    aliases = {alias: name for name, each in apps.items() for alias in each.aliases}
    found: list[str] = []
    for each in wanted or ["all"]:
        plain = aliases.get(each, each) if flag == "-app" else ppi_named(each)
        pattern = each if each in known else plain
        matches = [name for name in known if each == "all" or fnmatchcase(name, pattern)]
        if not matches:
            _refuse_faulty(each)
            hint = _benchmark_hint(each, known) if flag == "-bench" else suggest(each, known)
            raise UsageError(f"{flag} {each}: there is no such {_NOUNS[flag]}. {hint}")
        found += matches
    return list(dict.fromkeys(found))


def one_application(name: str) -> str:
    found = match_names("-app", [name], registry().applications)
    if len(found) > 1:
        raise UsageError(f"-app {name}: name one application.")
    return found[0]


def _names_for_apps(apps: Sequence[str], name: str) -> list[str]:
    """The benchmark's name under each application. The user's own can run on any of them."""
    known = registry().by_name
    if name not in known or not known[name].adapter.own:
        return [name]
    moved = [name if app == known[name].app else f"{app}_{name}" for app in apps]
    return [each for each in moved if each in known] or [name]


def with_transports(chosen: Iterable[Benchmark]) -> list[Benchmark]:
    """Those benchmarks, and the unlisted ones that send lines to another program."""
    roles = built_in().roles
    return [*chosen, *select(app=[roles.lines_app], ppi=[roles.program_ppi])]


def select(
    benchmark: Sequence[str] = (), app: Sequence[str] = (), ppi: Sequence[str] = ()
) -> dict[Benchmark, bool]:
    """The benchmarks, each with whether it was named, as opposed to matched."""
    reread_own()
    apps = match_names("-app", app, registry().applications)
    if app:
        benchmark = [moved for name in benchmark for moved in _names_for_apps(apps, name)]
    programs = built_in().roles.program_ppi in ppi
    known = {
        name: each
        for name, each in registry().by_name.items()
        if each.listed or name in benchmark or (programs and each.adapter.runs_a_program)
    }
    ppis = match_names("-ppi", ppi, {each.ppi: None for each in known.values()})
    chosen: dict[Benchmark, bool] = {}
    for name in match_names("-bench", benchmark, known):
        if known[name].app in apps and known[name].ppi in ppis:
            chosen[known[name]] = name in benchmark
        elif name in benchmark:
            raise UsageError(f"-bench {name} is left out by -app or -ppi. Drop that filter.")
    if not chosen:
        raise UsageError("no benchmark matches -bench, -app and -ppi at once. See `spbench list`.")
    return chosen


def one_benchmark(name: str) -> Benchmark:
    found = list(select([name]))
    if len(found) > 1:
        raise UsageError(f"-bench {name}: name one benchmark.")
    return found[0]
