"""Which window pattern suits a query, by the design space of the WindFlow paper's section VI-A."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from spbench._catalog.built_in import built_in
from spbench._model.registry import Application, Benchmark, QueryTraits
from spbench._model.run_spec import RunSpec
from spbench._util.errors import UsageError

MOST_SLIDES_IN_A_WINDOW = 100_000  # spbench/windows.hpp has the same limit.
_IN_PARTS = ("pane-farm", "win-mapreduce")
_ITEMS_UNDER_WAY = 65_536  # A worker's queue holds about this many items by default.


@dataclass(frozen=True)
class _Query:
    traits: QueryTraits
    window: int
    slide: int
    keys: float  # The query has at most this many keys.

    @classmethod
    def of(cls, traits: QueryTraits, params: Mapping[str, str]) -> "_Query":
        if fixed := traits.windows.get(params.get(traits.chosen_by, "")):
            window = fixed["window"]
            return cls(traits, window, fixed.get("slide", window), fixed.get("keys", math.inf))
        window = int(params.get("window", 1))
        keys = float(params.get(traits.keys, math.inf)) if traits.keyed else 1
        return cls(traits, window, int(params.get("slide", window)), keys)

    @property
    def overlaps(self) -> bool:
        return self.slide < self.window

    def advice(self, workers: int = 2) -> str:
        if self.keys >= workers:
            return "Use key-farm."
        if not self.traits.combines:
            return "Use win-farm."
        return "Use pane-farm." if self.overlaps else "Use win-mapreduce."


def _why_not(pattern: str, app: str, query: _Query, by_windows: bool = True) -> str | None:
    if pattern == "key-farm" and not query.traits.keyed:
        cause = f"divides keys among its workers, and {app} has none"
    elif pattern in _IN_PARTS and not query.traits.combines:
        cause = f"computes a window in parts, and {app} cannot combine them"
    elif pattern == "pane-farm" and by_windows and not query.overlaps:
        cause = (
            f"shares panes among windows that overlap, and a window of {query.window} with a slide "
            f"of {query.slide} overlaps no other"
        )
    else:
        return None
    return f"{pattern} {cause}. {query.advice()}"


def why_unfit(benchmark: Benchmark) -> str | None:
    """Why the benchmark's pattern cannot run its query, whatever the parameters are."""
    if not (traits := (application := benchmark.application).query):
        return None
    usual = {name: str(x.default) for name, x in application.params.items() if x.default}
    return _why_not(benchmark.pattern, benchmark.app, _Query.of(traits, usual), by_windows=False)


def _check_degrees(benchmark: Benchmark, params: Mapping[str, str]) -> None:
    in_parts, nested = benchmark.pattern in _IN_PARTS, "inner" in params
    if nested and in_parts:
        raise UsageError(
            f"-param inner: {benchmark.pattern} holds no other pattern. key-farm and win-farm do."
        )
    if "inner_degrees" in params and not nested:
        raise UsageError("-param inner_degrees needs -param inner=pane-farm or win-mapreduce.")
    if "degrees" in params and not in_parts:
        raise UsageError(
            f"-param degrees: {benchmark.pattern} is one farm, of -nthreads workers. "
            "An inner pattern takes inner_degrees."
        )
    for name in params.keys() & {"degrees", "inner_degrees"}:
        if params[name].count(",") != 1:
            raise UsageError(f"-param {name}={params[name]}: give two numbers, one for each farm.")
    if "0" not in params.get("degrees", "0").split(","):
        first, second = params["degrees"].split(",")
        raise UsageError(
            f"-param degrees={first},{second}: one of them must be 0, which stands for -nthreads. "
            f"Write degrees={first},0 with -nthreads {second}."
        )


def _check_choice(benchmark: Benchmark, traits: QueryTraits, params: Mapping[str, str]) -> None:
    if not traits.chosen_by or "pipeline" in benchmark.adapter.runs:
        return
    if (chosen := params[traits.chosen_by]) not in traits.windows:
        engines = (x for x in built_in().adapters.values() if not x.runs_a_program)
        able = (f"{benchmark.app}_{x.ppi}" for x in engines if "pipeline" in x.runs)
        raise UsageError(
            f"-param {traits.chosen_by}={chosen} is a pipeline of transforms, and "
            f"{benchmark.pattern} runs only {', '.join(traits.windows)}. Use {' or '.join(able)}."
        )


def keep_given_sources(params: dict[str, str], given: Collection[str]) -> None:
    """A number of sources that the user gave does not follow -nthreads.

    The flag is dropped, and not made false, so that the run keeps the id of its stored runs.
    """
    if "sources" in given and "parallel_prepare" not in given:
        params.pop("parallel_prepare", None)


def check_query(
    benchmark: Benchmark, params: Mapping[str, str], given: Collection[str], generated: bool
) -> None:
    """Raises UsageError for parameters that do not fit. `given` names those the user gave."""
    application = benchmark.application
    for name in given:
        if not generated and name in application.params and application.params[name].generated:
            raise UsageError(f"-param {name} is for generated records, and the input is a file.")
        if generated and name in application.params and application.params[name].of_table:
            raise UsageError(f"-param {name} is for a file, and this input is generated.")
    if application.reads_events and {"time_unit", "time_format"} <= params.keys():
        raise UsageError("-param time_unit is for numbers, and time_format for dates. Give one.")
    if not application.query:
        return
    if "pipeline" in application.forms and "ordered" in given:
        raise UsageError(
            f"-param ordered: {benchmark.app} decides the order of its results itself."
        )
    _check_choice(benchmark, application.query, params)
    counts = params.get("unit") == "items"
    if counts and benchmark.adapter.form_for(application.forms) == "pipeline":
        raise UsageError(
            f"-param unit=items: {benchmark.name} is a pipeline, which has no count windows."
        )
    query = _Query.of(application.query, _known(application, params, generated))
    if query.window > MOST_SLIDES_IN_A_WINDOW * query.slide:
        raise UsageError(
            f"-param window={query.window}, slide={query.slide}: a window may be at most "
            f"{MOST_SLIDES_IN_A_WINDOW:,} slides long, since a record gives a result for each."
        )
    _check_degrees(benchmark, params)
    for pattern in (benchmark.pattern, params.get("inner", "")):
        if reason := _why_not(pattern, benchmark.app, query):
            raise UsageError(reason)


def _known(application: Application, params: Mapping[str, str], generated: bool) -> dict[str, str]:
    return {
        name: params[name]
        for name, each in application.params.items()
        if name in params and (generated or not each.generated)
    }


def query_notices(benchmark: Benchmark, spec: RunSpec, workers: int) -> Iterator[str]:
    """Advice about a pattern that gives right results, but will not be faster than one thread."""
    application = benchmark.application
    if not (traits := application.query):
        return
    query = _Query.of(traits, _known(application, spec.params, application.generates(spec.input)))
    pane = math.gcd(query.window, query.slide)
    name, advice = benchmark.name, query.advice(workers)
    if benchmark.pattern == "key-farm" and query.keys < workers:
        yield f"{name} has work for only {query.keys:g} of {workers} workers. {advice}"
    if (
        benchmark.pattern == "win-farm"
        and "inner" not in spec.params
        and query.keys < workers
        and not query.overlaps
        and traits.combines
    ):
        yield f"{name} fills one window of a key at a time, since they do not overlap. {advice}"
    if benchmark.pattern == "pane-farm" and 10 * pane <= query.slide:
        yield f"{name} has panes of only {pane}. A slide that divides the window gives longer ones."


def default_queue(most: int, batch_size: float) -> int:
    """A long queue lets the other workers get later records while one computes a window."""
    return max(4, min(most, int(_ITEMS_UNDER_WAY / max(batch_size, 1))))
