"""Which benchmarks -bench, -app and -ppi mean."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from spbench._errors import UsageError, suggest
from spbench._registry import Benchmark, Plugin, registry, reread_own

_WHAT = {"-bench": "benchmark", "-app": "application", "-ppi": "PPI"}


def _refuse_faulty(wanted: str) -> None:
    """A name may be unknown only because the file that would declare it cannot be read."""
    for name, fault in registry().faults.items():
        if f"_{name}_" in f"_{wanted}_" or fnmatchcase(name, wanted):
            raise UsageError(fault)


def match_names(flag: str, wanted: Sequence[str], known: Collection[str]) -> list[str]:
    """The known names that match, in the order asked for. Nothing wanted means all."""
    plugins: Mapping[str, Plugin] = registry().applications if flag == "-app" else registry().ppis
    aliases = {alias: name for name, each in plugins.items() for alias in each.aliases}
    found: list[str] = []
    for each in wanted or ["all"]:
        pattern = each if each in known else aliases.get(each, each)
        matches = [name for name in known if each == "all" or fnmatchcase(name, pattern)]
        if not matches:
            _refuse_faulty(each)
            hint = suggest(each, known, "See `spbench list`." if flag == "-bench" else None)
            if flag == "-bench" and f"own.{each}" in plugins:
                hint = f"It is a PPI: name an application too, as in synthetic_{each}."
            raise UsageError(f"{flag} {each}: there is no such {_WHAT[flag]}. {hint}")
        found += matches
    return list(dict.fromkeys(found))


def one_application(name: str) -> str:
    found = match_names("-app", [name], registry().applications)
    if len(found) > 1:
        raise UsageError(f"-app {name}: name one application.")
    return found[0]


def _moved_to(apps: Sequence[str], name: str) -> list[str]:
    """A benchmark of the user's that belongs to one application runs on any other that is named."""
    known = registry().by_name
    if name not in known or not registry().ppis[known[name].driver].own:
        return [name]
    moved = [name if app == known[name].app else f"{app}_{name}" for app in apps]
    return [each for each in moved if each in known] or [name]


def select(
    benchmark: Sequence[str] = (), app: Sequence[str] = (), ppi: Sequence[str] = ()
) -> dict[Benchmark, bool]:
    """The benchmarks, each with whether it was named, as opposed to matched."""
    reread_own()
    apps = match_names("-app", app, registry().applications)
    if app:
        benchmark = [moved for name in benchmark for moved in _moved_to(apps, name)]
    known = {n: each for n, each in registry().by_name.items() if each.listed or n in benchmark}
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


def fault_notices(benchmark: Sequence[str]) -> list[str]:
    """For the user's files that cannot be read, unless all that is wanted was named."""
    if benchmark and all(name in registry().by_name for name in benchmark):
        return []
    return [f"Skipping {name}: {fault}" for name, fault in registry().faults.items()]


def keep_usable(
    chosen: dict[Benchmark, bool], refusals: dict[Benchmark, str]
) -> tuple[list[Benchmark], list[str]]:
    """Those not refused, and a notice for each reason. It raises for a named one, or for all."""
    skipped: dict[str, list[str]] = {}
    for benchmark, reason in refusals.items():
        if chosen[benchmark]:
            raise UsageError(reason)
        skipped.setdefault(reason, []).append(benchmark.name)
    usable = [each for each in chosen if each not in refusals]
    if not usable:
        raise UsageError("\n".join(skipped))
    notices = []
    for reason, names in skipped.items():
        more = f" and {len(names) - 2} more" if len(names) > 3 else ""
        notices.append(f"Skipping {', '.join(names[:2] if more else names)}{more}: {reason}")
    return usable, notices
