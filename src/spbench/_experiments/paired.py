"""Running the two sides of a comparison in alternation, so that drift falls on both alike."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from spbench._catalog.registry import benchmark_of
from spbench._execution.input_watch import InputWatch
from spbench._execution.redo import Redo, Run
from spbench._execution.session import Session
from spbench._execution.worker_split import CostsByWorkload
from spbench._experiments.checkout import Checkout
from spbench._experiments.own_side import OwnSide
from spbench._model.columns import Row
from spbench._model.flags import parse_values
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.options import REDO_DISTURBED, parse_options
from spbench._planning.planner import make_plan
from spbench._planning.rows import setting_columns
from spbench._util.errors import UsageError


@dataclass(frozen=True)
class Entry:
    """One configuration of one side."""

    settings: Row
    run: Callable[[int, str], Run]  # It is given the repetition and a title.
    watch: InputWatch
    redo: Redo
    # A checkout of spbench does not tell these before it runs.
    input_hash: str | None = None
    is_own: bool = False  # The benchmark has some of the user's code.
    input_items: int = 0  # The generated inputs have this many items, before any looping.


def _check_one_input(planned: list[Row]) -> None:
    if len({(each["benchmark"], each["nthreads"]) for each in planned}) < len(planned):
        raise UsageError("-paired takes one -input at a time, unless each is a source.")


def benchmark_entries(
    name: str,
    options: Mapping[str, object],
    results: Path,
    observer: Observer,
    costs: CostsByWorkload | None = None,
) -> list[Entry]:
    plan = make_plan(parse_options({**options, "benchmark": name}))
    if len({spec.benchmark for spec in plan.configurations}) > 1:
        raise UsageError(f"-paired: {name} is several benchmarks, and a side must be one.")
    _check_one_input([setting_columns(spec) for spec in plan.configurations])
    session = Session(plan, results, observer, costs=costs)
    return [_entry(session, spec, nullcontext) for spec in plan.configurations]


def own_entries(
    side: OwnSide, options: Mapping[str, object], results: Path, observer: Observer
) -> list[Entry]:
    """Builds the side. Raises UsageError if it has no such plan, or SpbenchError if that fails."""
    parsed = parse_options(options)
    side = replace(side, needs_own="program" not in parsed)
    with side.active():
        plan = make_plan(parsed)
        plan = replace(plan, configurations=list(map(side.with_its_program, plan.configurations)))
        _check_one_input([setting_columns(spec) for spec in plan.configurations])
        side.check_builds(map(benchmark_of, plan.configurations))
        session = Session(plan, results, observer, commit=side.commit)
        return [_entry(session, spec, side.active) for spec in plan.configurations]


def _entry(
    session: Session, spec: RunSpec, context: Callable[[], AbstractContextManager[None]]
) -> Entry:
    """Every step of the entry's runs is taken within `context`."""

    def run(repetition: int, title: str) -> Run:
        with context():
            steps = session.run_of(spec._replace(repetition=repetition), title)

        def make(interrupted: Callable[[], bool]) -> Record:
            with context():
                return steps.make(interrupted)

        def store(record: Record) -> None:
            with context():
                steps.store(record)

        return Run(title, make, store)

    read = session.watch.input_hash(session.inputs_of(spec))
    is_own = any(each.own for each in benchmark_of(spec).plugins.values()) or bool(spec.program)
    items = sum(each.items for each in session.inputs_of(spec))
    return Entry(setting_columns(spec), run, session.watch, session.redo, read, is_own, items)


def differing_lengths(base: Entry, candidate: Entry) -> str | None:
    """Runs with -items or -duration loop their input, so their rows do not show its length."""
    one, other = base.input_items, candidate.input_items
    return None if one == other else f"the input's items are {one:,} against {other:,}"


def checkout_entries(
    folder: object, options: Mapping[str, object], results: Path, observer: Observer
) -> list[Entry]:
    """Raises UsageError if that checkout can make no such plan."""
    # The checkout is not told to redo: it would part the pairs, and it may not know the flag.
    passed, key = dict(options), REDO_DISTURBED.key
    redo = Redo(parse_values({key: passed.pop(key, 0)}, [REDO_DISTURBED])[key], observer)
    checkout = Checkout(folder, passed, results, observer)
    _check_one_input(checkout.planned)

    def entry(settings: Row) -> Entry:
        return Entry(
            settings, lambda _, title: checkout.run_of(settings, title), checkout.watch, redo
        )

    return list(map(entry, checkout.planned))


def pair_up(
    base: list[Entry], candidate: list[Entry], by: Iterable[str]
) -> list[tuple[Entry | None, Entry | None]]:
    """Pairs entries that agree in those columns. A side with one entry is paired with all."""
    columns = list(by)
    if columns == ["nthreads"] and 1 in (len(base), len(candidate)):
        return [(one, other) for one in base for other in candidate]
    keyed = [
        {tuple(each.settings[c] for c in columns): each for each in side}
        for side in (base, candidate)
    ]
    return [(keyed[0].get(key), keyed[1].get(key)) for key in keyed[0] | keyed[1]]


def alternate(pairs: list[tuple[Entry, Entry]], repeat: int) -> list[tuple[list[Row], list[Row]]]:
    """Each side goes first in every other round, so a steady drift favours neither.

    A pair that was made again is not returned. A changed input raises UsageError, since neither
    side is to blame for it.
    """
    made: list[tuple[list[Row], list[Row]]] = [([], []) for _ in pairs]
    for base, candidate in pairs:
        candidate.watch.expect_as(base.watch)
    for repetition in range(1, repeat + 1):
        for pair, rows in zip(pairs, made, strict=True):
            if rows[1] and rows[1][-1]["status"] != "ok":
                continue  # The candidate has failed, and no further run can change that.
            order, runs = (0, 1) if repetition % 2 else (1, 0), []
            for side in order:
                name = f"{('base', 'candidate')[side]}: {pair[side].settings['benchmark']}"
                runs.append(pair[side].run(repetition, f"[{repetition}/{repeat}] {name}"))
            for side, record in zip(order, pair[0].redo.make(*runs), strict=True):
                if change := pair[side].watch.last_change:
                    raise UsageError(f"{change}.")
                rows[side].append(record.row)
    return made
