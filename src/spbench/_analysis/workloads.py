"""Which runs did the same work, so that their figures may be ranked or divided by each other."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from spbench._analysis.configurations import Group, as_words, group_by, input_hashes, setting_of
from spbench._catalog.registry import registry
from spbench._model.columns import Row

# These settings say what was computed, at which rate and where. All others say how.
WORK = (
    *("app", "input", "params", "item_limit", "duration_s", "warmup_s", "in_memory"),
    *("writes_output", "frequency", "freq_pattern", "relative_rate", "arrival"),
    *("source", "sources", "user_args", "own_operators", "machine_id", "match"),
)


def params_in(row: Row) -> dict[str, str]:
    """The parameters that are not at their defaults."""
    try:
        words = shlex.split(row["params"] or "")
    except ValueError:  # The cell was edited by hand, and a quote in it is not closed.
        words = [row["params"]]
    return {name: value for name, _, value in (word.partition("=") for word in words)}


def params_text(params: dict[str, str]) -> str:
    return shlex.join(f"{name}={value}" for name, value in params.items())


def _application_params(row: Row) -> str:
    """A parameter of a PPI that is not known here counts as the application's."""
    if not (row["params"] and (benchmark := registry().by_name.get(row["benchmark"]))):
        return str(row["params"] or "")
    of_ppi = benchmark.adapter.params.keys() - benchmark.application.params.keys()
    return params_text({name: x for name, x in params_in(row).items() if name not in of_ppi})


def work_of(configuration: Group) -> Row:
    """The settings that define the work."""
    row = configuration.rows[0]
    # SPBench's logs may not say what a benchmark's application is.
    own = {"app": row["app"] or row["benchmark"], "params": _application_params(row)}
    return {x: setting_of(row, x) for x in WORK} | own


def work_key(configuration: Group) -> tuple[object, ...]:
    return tuple(work_of(configuration).values())


def _contents(configuration: Group) -> str | None:
    return next(iter(input_hashes(configuration.rows)), None)


def by_work(configurations: Iterable[Group]) -> list[list[Group]]:
    """Runs without a hash of their input go with the others, unless those have several."""
    found: list[list[Group]] = []
    for alike in group_by(configurations, work_key).values():
        by_contents = group_by(alike, _contents)
        found += by_contents.values() if len(by_contents.keys() - {None}) > 1 else [alike]
    return found


def is_paced(row: Row) -> bool:
    rate = row["frequency"] or row["freq_pattern"] or row["relative_rate"]
    return bool(rate) or row["response_mean_ms"] is not None


def describe_works(every: Sequence[Sequence[Group]]) -> list[str]:
    """For each work of one application: its input, its rate, and what else sets it apart."""
    firsts = [each[0] for each in every]
    counts = Counter(map(work_key, firsts))
    works = [work_of(x) | {"input_hash": counts[work_key(x)] > 1 and _contents(x)} for x in firsts]
    differing = [name for name in works[0] if len({each[name] for each in works}) > 1]
    named = dict.fromkeys(
        ("input", "params", "frequency", "freq_pattern", "relative_rate", *differing)
    )
    return [", ".join(as_words(each, named)) for each in works]
