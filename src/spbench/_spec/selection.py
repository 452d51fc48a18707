"""Which benchmarks -bench, -app and -ppi mean."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from spbench._errors import UsageError, suggest
from spbench._registry import Benchmark, registry

_WHAT = {"-bench": "benchmark", "-app": "application", "-ppi": "PPI"}


def match_names(flag: str, wanted: Sequence[str], known: Collection[str]) -> list[str]:
    """The known names that match, in the order asked for. Nothing wanted means all."""
    found: list[str] = []
    for each in wanted or ["all"]:
        matches = [name for name in known if each == "all" or fnmatchcase(name, each)]
        if not matches:
            hint = suggest(each, known, "See `spbench list`." if flag == "-bench" else None)
            raise UsageError(f"{flag} {each}: there is no such {_WHAT[flag]}. {hint}")
        found += matches
    return list(dict.fromkeys(found))


def select(
    benchmark: Sequence[str] = (), app: Sequence[str] = (), ppi: Sequence[str] = ()
) -> dict[Benchmark, bool]:
    """The benchmarks, each with whether it was named, as opposed to matched."""
    known = {each.name: each for each in registry().benchmarks()}
    apps = match_names("-app", app, registry().applications)
    ppis = match_names("-ppi", ppi, registry().ppis)
    chosen: dict[Benchmark, bool] = {}
    for name in match_names("-bench", benchmark, known):
        if known[name].app in apps and known[name].ppi in ppis:
            chosen[known[name]] = name in benchmark
        elif name in benchmark:
            raise UsageError(f"-bench {name} is left out by -app or -ppi. Drop that filter.")
    if not chosen:
        raise UsageError("no benchmark matches -bench, -app and -ppi at once. See `spbench list`.")
    return chosen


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
