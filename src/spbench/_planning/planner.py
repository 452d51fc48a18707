"""The one planner, which turns options into the list of runs for every command."""

import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from spbench._catalog.selection import select
from spbench._model.flags import Options
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._planning import programs, windows
from spbench._planning.axes import Axis, axes_of, choices, count_choices, param_choices
from spbench._planning.skipping import fault_notices, keep_usable
from spbench._planning.sources import check_source_count, join_sources, options_by_source
from spbench._planning.stream_plan import StreamPlan
from spbench._toolchain.libraries import why_unavailable
from spbench._util.errors import UsageError

MAX_RUNS = 1_000_000
ONLY_ONE_SOURCE = "has a source for each -input or -source, and so only one here."
WhyUnavailable = Callable[[Benchmark], str | None]
# For each flow, the options of each source, with the name that the source was given.
_Sources = Sequence[Sequence[tuple[str | None, Options]]]


@dataclass(frozen=True)
class Plan:
    configurations: list[RunSpec]
    repeat: int = 1
    notices: Sequence[str] = ()
    redo_disturbed: int = 0

    def __len__(self) -> int:
        return len(self.configurations) * self.repeat

    def __iter__(self) -> Iterator[RunSpec]:
        """Runs come in rounds, so that a machine that drifts treats every configuration alike."""
        for repetition in range(1, self.repeat + 1):
            for spec in self.configurations:
                yield spec._replace(repetition=repetition)


class _Candidate:
    """One selected benchmark, on every input, flow and thread count of a sweep."""

    def __init__(self, benchmark: Benchmark, sources: _Sources, missing: str | None) -> None:
        first = sources[0][0][1]
        check_source_count(benchmark, first)
        self._benchmark, self._names = benchmark, [name for name, _ in sources[0]]
        self._counts = first.get("nthreads", (1,)) if benchmark.replicates else (1,)
        counts = (1,) if benchmark.nsources else self._counts
        self._streams = [
            StreamPlan(benchmark, [flow[place][1] for flow in sources], counts, missing)
            for place in range(len(self._names))
        ]
        if not benchmark.nsources:  # Each input is a run of its own, and is made only once.
            self._streams = list({each.input: each for each in self._streams}.values())
        elif len(self._streams) == 1:
            self._streams *= benchmark.nsources
            self._names = [None] * benchmark.nsources

    def specify(self, given: Mapping[str, object]) -> list[RunSpec]:
        """The runs with those parameters. Raises UsageError if the benchmark refuses them."""
        if not self._benchmark.nsources:
            return [spec for each in self._streams for spec in each.specify(given)]
        flows = zip(*(each.specify(given) for each in self._streams), strict=True)
        joined = (join_sources(list(zip(self._names, parts, strict=True))) for parts in flows)
        return [spec._replace(nthreads=count) for spec in joined for count in self._counts]


class Planner:
    """It gathers the notices of all its sweeps.

    A cluster passes its own `why_unavailable`, since the libraries of its hosts are what counts.
    """

    def __init__(self, why_unavailable: WhyUnavailable = why_unavailable) -> None:
        self.notices: dict[str, None] = {}
        self._why_unavailable = cache(why_unavailable)
        self._select = cache(select)

    def combine(self, axes: Sequence[Axis]) -> Iterator[RunSpec]:
        """The runs of every combination of the axes."""
        flows = list(choices([axis for axis in axes if axis.is_flow]))
        params = [axis for axis in axes if axis.flag == "param"]
        for options in choices([x for x in axes if x.flag != "param" and not x.is_flow]):
            first = self.sweep(options, itertools.islice(param_choices(params), 1), flows[:1])
            if len(flows) == 1 or not ("source" in options or any(x.sources for x in first)):
                yield from self.sweep(options, param_choices(params), flows)
                continue
            # Runs with sources come flow by flow. A campaign shuffles this order, so it is fixed.
            for given, flow in itertools.product(param_choices(params), flows):
                yield from self.sweep(options, [given], [flow])

    def sweep(
        self,
        options: Options,
        param_sets: Iterable[Mapping[str, object]],
        flows: Sequence[Options] = ({},),
    ) -> Iterator[RunSpec]:
        """A run for each set of parameters, benchmark, input, flow and thread count, in that order.

        A flow has values for the flags that cannot make a benchmark refuse a run. Each benchmark
        is checked once for all flows, which is what keeps a large campaign quick to plan.
        """
        named = programs.selection(options)
        if not any(named):
            raise UsageError(
                "say what to run with -bench, -app, -ppi or -program. `spbench list` has the names."
            )
        if (executor := options.get("executor")) and not shutil.which(executor[0]):
            hint = " To sweep commands, give a list of lists of words." * (" " in executor[0])
            raise UsageError(f"-executor: there is no command {executor[0]} to run.{hint}")
        chosen, most_workers = self._select(*named), max(options.get("nthreads", (1,)))
        sources = [options_by_source(options | flow) for flow in flows]
        notices = fault_notices(named[0])
        candidates: dict[Benchmark, _Candidate] = {}
        for given in param_sets:
            found, refusals = [], {}
            for benchmark, is_named in chosen.items():
                try:
                    candidate = candidates.get(benchmark) or _Candidate(
                        benchmark, sources, self._why_unavailable(benchmark)
                    )
                    found.append((benchmark, candidate.specify(given)))
                except UsageError as error:
                    refusals[benchmark] = str(error)
                    continue
                if benchmark not in candidates:
                    candidates[benchmark] = candidate
                    notices += _notices(benchmark, is_named, options, len(sources[0]))
            if refusals:
                notices[:0] = keep_usable(chosen, refusals)[1]
            for benchmark, specs in found:
                if benchmark.application.query:
                    notices += windows.query_notices(benchmark, specs[0], most_workers)
                yield from specs
            if notices:
                self.notices |= dict.fromkeys(notices)
                notices.clear()


def _notices(benchmark: Benchmark, named: bool, options: Options, sources: int) -> Iterator[str]:
    if benchmark.operator_copy:
        yield f"{benchmark.name} runs its own copy of the operators. reset-op undoes that."
    yield from programs.notices(benchmark, options)
    own = benchmark.adapter.own
    if own and not benchmark.replicates and options.get("nthreads", (1,)) != (1,):
        pattern = f"has the pattern {benchmark.pattern}"
        cause = "never reads spb::nthreads" if own.classic else pattern
        yield f"{benchmark.name} {cause}, so it runs once, with nthreads 1."
    if named and benchmark.nsources == sources == 1:
        yield f"{benchmark.name} {ONLY_ONE_SOURCE}"


def _check_count(runs: int, or_more: bool = False) -> None:
    if runs > MAX_RUNS:
        raise UsageError(
            f"that makes {runs:,} runs{' or more' * or_more}, and the limit is {MAX_RUNS:,}. "
            "Lower -repeat, or narrow -nthreads and the lists."
        )


def _by_benchmark(specs: Iterable[RunSpec]) -> list[RunSpec]:
    """Each benchmark's runs together. A list may name a default twice, and its run is made once."""
    found: dict[str, dict[str, RunSpec]] = {}
    for spec in specs:
        found.setdefault(spec.benchmark, {}).setdefault(repr(spec), spec)
    return [spec for each in found.values() for spec in each.values()]


def make_plan(options: Options) -> Plan:
    """The plan of one `exec`, which has every combination of the options that are axes."""
    planner, axes = Planner(), axes_of(options)
    repeat, redo_disturbed = options.get("repeat", 1), options.get("redo_disturbed", 0)
    configurations = list(planner.combine([x._replace(values=x.values[:1]) for x in axes]))
    if (combinations := count_choices(axes)) > 1:
        _check_count(combinations * len(configurations) * repeat, or_more=True)
        configurations = _by_benchmark(planner.combine(axes))
    plan = Plan(configurations, repeat, list(planner.notices), redo_disturbed)
    _check_count(len(plan))
    return plan
