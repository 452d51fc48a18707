"""The search for the highest rate that a benchmark sustains."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from spbench._execution.session import Session
from spbench._experiments import probing
from spbench._experiments.backlog_growth import warn_of_growth
from spbench._experiments.sweep import read_same_items, titles_of, workload_of
from spbench._model.columns import CONFIGURATION, INTEGER, NUMBER, RUN_COLUMNS, TEXT, Row
from spbench._model.flags import Options
from spbench._model.observer import Observer
from spbench._model.rates import Relative
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.axes import axes_of, choices
from spbench._planning.options import (
    EXEC,
    check_together,
    parse_with_lists,
)
from spbench._planning.planner import MAX_RUNS, make_plan
from spbench._planning.rows import setting_columns
from spbench._util.errors import UsageError
from spbench._util.values import MAX_FREQUENCY

_SETTINGS = "app ppi pattern input params batch_size batch_interval_s arrival queue wait label"
COLUMNS = {
    **{"benchmark": TEXT, "nthreads": INTEGER, "sustainable_rate": NUMBER, "unpaced_rate": NUMBER},
    **{"response_p99_ms": NUMBER, "max_p99_ms": NUMBER, "limit": TEXT, "probes": INTEGER},
    **{name: RUN_COLUMNS[name] for name in f"status error run_id run_dir {_SETTINGS}".split()},
    **{"output_delay_p99_ms": NUMBER, "max_output_delay_ms": NUMBER},
    "disturbed_probes": INTEGER,
}
# Any other setting may be swept too, and then tells the rows apart.
_CHOSEN_BY_SEARCH = ("frequency", "freq_pattern", "relative_rate", "source", "sources")
COLUMNS |= {x: RUN_COLUMNS[x] for x in (*CONFIGURATION, "seed") if x not in _CHOSEN_BY_SEARCH}
_MORE_TRIES = 2
_PRECISION = 1.01
# These shares of the capacity are all tried in turn, since batches fill too slowly at a low rate.
_SHARES = (0.96, 0.85, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03, 0.01)


@dataclass(frozen=True)
class Probe:
    rate: float
    limit: str | None  # The probe broke "backlog", or one of probing.BOUNDS.
    row: Row


class _RunFailedError(Exception):
    pass


def search(probe: Callable[[float], Probe], unpaced_rate: float) -> tuple[Probe | None, Probe]:
    """The highest probe that held, and the lowest above it that did not."""
    best, above = None, probe(1.1 * unpaced_rate)
    # The unpaced run may have been slow by chance. But overload too slight to show in a probe must
    # not lift the answer past any throughput that was seen.
    while above.limit is None and 0.995 * above.rate <= above.row["throughput"] < MAX_FREQUENCY:
        best, above = above, probe(1.25 * above.rate)
    ceiling = capacity = min(above.rate, max(unpaced_rate, above.row["throughput"]))
    shares = iter(_SHARES)
    while best is None or ceiling / best.rate > _PRECISION:
        if not (rate := math.sqrt(best.rate * ceiling) if best else next(shares, 0) * capacity):
            break
        if (tried := probe(rate)).limit is None:
            best = tried
        else:
            above, ceiling = tried, min(ceiling, tried.rate)
    return best, above


class _Search:
    def __init__(
        self,
        session: Session,
        spec: RunSpec,
        title: str,
        repeat: int,
        bounds_ms: Mapping[str, float],
    ) -> None:
        self._session = session
        self._spec = spec
        self._title = title
        self._repeat = repeat
        self._bounds_ms = bounds_ms
        self.unpaced_rate: float | None = None
        self.records: list[Record] = []

    def _run(self, spec: RunSpec, what: str) -> Record:
        spec = self._session.as_probe(spec)
        record = self._session.run(spec, f"{self._title}, {what}", review=warn_of_growth)
        self.records.append(record)
        if record.row["status"] != "ok":
            raise _RunFailedError
        if record.row["frequency"] != spec.frequency or record.row["freq_pattern"]:
            raise UsageError(f"{spec.benchmark} sets its own rate, so sustain cannot choose it.")
        return record

    def measure_unpaced(self, own_trace: bool) -> float:
        """Measures the unpaced rate, and chooses from it how long the probes are."""
        spec = self._spec
        chosen = spec.items or spec.duration_s
        if not chosen:
            spec = spec._replace(duration_s=spec.warmup_s + probing.PROBE_S)
        row = self._run(spec._replace(arrival="fixed"), "unpaced").row
        probing.check_has_items(row)
        # Unpaced, `auto` takes its cap. At a rate that holds, its batches are small.
        batches = row["items" if spec.batch_size == "auto" else "batches"]
        if chosen:
            probing.check_long_enough(spec.benchmark, batches)
        elif batches < probing.LEAST_BATCHES:
            seconds = probing.lengthened_s(row["elapsed_s"], batches)
            spec = spec._replace(duration_s=spec.warmup_s + seconds)
            row = self._run(spec._replace(arrival="fixed"), "unpaced, for longer").row
        monitor_ms = probing.trace_interval_ms(row["elapsed_s"])
        self._spec = spec if own_trace else spec._replace(monitor_ms=monitor_ms)
        self.unpaced_rate = rate = float(row["throughput"])
        return rate

    def _limit(self, record: Record) -> str | None:
        return probing.broken_limit(record.row, self._bounds_ms)

    def _may_have_stalled(self, record: Record) -> bool:
        """Near its capacity, a pipeline takes long to recover from one stall of the machine."""
        rate, seen = record.row["frequency"], max(each.row["throughput"] for each in self.records)
        return (
            self._limit(record) == "backlog"
            and 0.9 * rate < record.row["throughput"]
            and rate < seen
        )

    def probe(self, exact: float) -> Probe:
        rate = min(float(f"{exact:.4g}"), MAX_FREQUENCY)
        for repetition in range(1, self._repeat + 1):
            spec = self._spec._replace(frequency=rate, repetition=repetition)
            record = self._run(spec, f"at {rate:,g} items/s")
            for _ in range(_MORE_TRIES):
                if self._may_have_stalled(record):
                    record = self._run(spec, f"at {rate:,g} items/s, again")
            if limit := self._limit(record):
                break
        return Probe(rate, limit, record.row)


@dataclass(frozen=True)
class Request:
    options: Options
    bounds_ms: dict[str, float]  # The keys are those of probing.BOUNDS.


def parse_request(given: Mapping[str, object]) -> Request:
    parsed = parse_with_lists(given, (*probing.BOUND_FLAGS, *EXEC))
    for key in parsed.keys() & {"frequency", "freq_pattern"}:
        raise UsageError(f"-{key.replace('_', '-')}: sustain chooses the rates itself.")
    probing.check_open_arrivals(parsed)
    bounds_ms = probing.pop_bounds(parsed)
    parsed.setdefault("label", "sustain")
    for options in itertools.islice(choices(axes_of(parsed)), MAX_RUNS):
        check_together(options | {"frequency": Relative("100%")})
    return Request(parsed, bounds_ms)


def search_each(request: Request, results: Path, observer: Observer) -> Iterator[Row]:
    """A row of COLUMNS for each configuration."""
    plan, bounds_ms = make_plan(request.options), request.bounds_ms
    for spec in plan.configurations:
        probing.check_bounds(spec, bounds_ms)
        if spec.sources or spec.frequency or spec.freq_pattern or spec.relative_rate:
            raise UsageError(f"{spec.benchmark}: sustain chooses the rate, and for one source.")
    if request.options.get("print"):
        yield from (_row(setting_columns(spec)) for spec in plan.configurations)
        return
    specs = plan.configurations
    # A probe that is given both limits is taken to end by its items.
    same_items = all(x.items for x in specs) and read_same_items(
        [x._replace(duration_s=None) for x in specs]
    )
    session = Session(plan, results, observer, same_items)
    # A benchmark that turns out to have nothing to replicate keeps its first thread count.
    only_count: dict[tuple[str, str], int] = {}
    for spec, title in zip(specs, titles_of(specs), strict=True):
        if only_count.get((workload_of(spec), spec.input), spec.nthreads) != spec.nthreads:
            continue
        each = _Search(session, spec, title, plan.repeat, bounds_ms)
        try:
            best, above = search(each.probe, each.measure_unpaced("monitor" in request.options))
            found = {"status": "ok", "limit": above.limit or "backlog"} | _best_columns(best)
        except _RunFailedError:
            found = {key: each.records[-1].row[key] for key in ("status", "error")}
        if not each.records[0].replicable:
            only_count[workload_of(spec), spec.input] = spec.nthreads
        if disturbed := probing.count_disturbed(each.records):
            effect = "the rate may be too low"
            observer.notice(
                probing.disturbance_notice(title, each.records, effect, plan.redo_disturbed)
            )
        found |= {
            "unpaced_rate": each.unpaced_rate,
            "max_p99_ms": bounds_ms.get("p99"),
            "max_output_delay_ms": bounds_ms.get("output_delay"),
            "probes": len(each.records),
            "disturbed_probes": disturbed,
        }
        started = {key: each.records[0].row[key] for key in ("nthreads", "workers")}
        yield _row(setting_columns(spec) | started | found)


def _row(known: Row) -> Row:
    return {column: known.get(column) for column in COLUMNS}


def _best_columns(best: Probe | None) -> Row:
    if best is None:
        return {}
    return {"sustainable_rate": best.rate} | {
        key: best.row[key]
        for key in ("response_p99_ms", "output_delay_p99_ms", "run_id", "run_dir")
    }
