"""Running the two sides of a comparison in alternation, so that drift falls on both alike."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from spbench._execution.session import Session
from spbench._model.columns import RUN_COLUMNS, Row
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._planning.options import EXEC_BY_KEY, parse_options
from spbench._planning.planner import make_plan
from spbench._planning.rows import setting_columns
from spbench._results.read import columns_from_spec
from spbench._util import values
from spbench._util.errors import UsageError


@dataclass(frozen=True)
class Entry:
    """One configuration of one side."""

    settings: Row
    run: Callable[[int, str], Row]  # It makes one run, given the repetition and a title.


def is_checkout(side: object) -> bool:
    launcher = Path(str(side)).expanduser() / "spbench"
    return launcher.is_file() and os.access(launcher, os.X_OK)


def _check_one_input(planned: list[Row]) -> None:
    if len({(each["benchmark"], each["nthreads"]) for each in planned}) < len(planned):
        raise UsageError("-paired takes one -input at a time, unless each is a source.")


def benchmark_entries(
    name: str, options: Mapping[str, object], results: Path, observer: Observer
) -> list[Entry]:
    plan = make_plan(parse_options({**options, "benchmark": name}))
    if len({spec.benchmark for spec in plan.configurations}) > 1:
        raise UsageError(f"-paired: {name} is several benchmarks, and a side must be one.")
    _check_one_input([setting_columns(spec) for spec in plan.configurations])
    session = Session(plan, results, observer)

    def run(place: int, repetition: int, title: str) -> Row:
        return session.run(plan.configurations[place]._replace(repetition=repetition), title).row

    return [
        Entry(setting_columns(spec), partial(run, place))
        for place, spec in enumerate(plan.configurations)
    ]


def _words(options: Mapping[str, object]) -> list[str]:
    """`exec`'s flags for options that may have come from Python."""
    known = EXEC_BY_KEY
    words = []
    for key, value in options.items():
        flag = f"-{known[key].names[0]}"
        if known[key].metavar is None:
            words += [flag] if known[key].parse(value) else []
        elif key == "source":
            for each in values.settings(value):
                own = shlex.join(f"{name}={_text(setting)}" for name, setting in each.items())
                words.append(f"{flag}={own}")
        elif known[key].variadic:
            words += [f"{flag}={each}" for each in values.texts(value)]
        elif isinstance(value, Mapping):
            words += [f"{flag}={name}={_text(each)}" for name, each in value.items()]
        elif key == "executor":
            words.append(f"{flag}={shlex.join(values.command(value))}")
        else:
            words.append(f"{flag}={_text(value)}")
    return words


def _text(value: object) -> str:
    return value if isinstance(value, str) else ",".join(map(str, values.parts(value)))


def _exec(checkout: Path, options: Mapping[str, object]) -> tuple[list[Row], str]:
    """The rows that the checkout's own `exec` prints, and the cause of any failure."""
    command = [str(checkout / "spbench"), "exec", *_words({**options, "json": True, "quiet": True})]
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    ) as process:
        try:
            out, said = process.communicate()
        except BaseException:
            process.terminate()  # The other spbench takes this as Ctrl-C, and stores its run.
            process.communicate()
            raise
    rows = [dict.fromkeys(RUN_COLUMNS) | json.loads(line) for line in out.splitlines()]
    _, found, error = said.partition("Error: ")
    cause = " ".join((error if found else said).split())[:1000]
    return rows, cause or f"exit code {process.returncode}"


def checkout_entries(
    folder: object, options: Mapping[str, object], results: Path, observer: Observer
) -> list[Entry]:
    """Raises UsageError if that checkout can make no such plan."""
    checkout = Path(str(folder)).expanduser().absolute()
    observer.begin(f"Asking {checkout} for its plan")
    planned, said = _exec(checkout, {**options, "print": True})
    if not planned:
        raise UsageError(f"in {checkout}: {said}")
    _check_one_input(planned)
    observer.end(f"{len(planned)} configuration{'s' * (len(planned) > 1)}")

    def run(settings: Row, _: int, title: str) -> Row:
        observer.begin(title)
        one = {key: settings[key] for key in ("benchmark", "nthreads")}
        rows, said = _exec(checkout, {**options, **one, "results": results})
        row = (
            rows[0] if rows else settings | {"status": "failed", "error": f"in {checkout}: {said}"}
        )
        observer.recorded(Record(row))
        return row

    # An old checkout does not print these columns.
    planned = [each | columns_from_spec(each["spec"]) for each in planned]
    return [Entry(settings, partial(run, settings)) for settings in planned]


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
    """Each side goes first in every other round, so a steady drift favours neither."""
    made: list[tuple[list[Row], list[Row]]] = [([], []) for _ in pairs]
    for repetition in range(1, repeat + 1):
        for pair, rows in zip(pairs, made, strict=True):
            if rows[1] and rows[1][-1]["status"] != "ok":
                continue  # The candidate has failed, and no further run can change that.
            for side in (0, 1) if repetition % 2 else (1, 0):
                name = f"{('base', 'candidate')[side]}: {pair[side].settings['benchmark']}"
                rows[side].append(pair[side].run(repetition, f"[{repetition}/{repeat}] {name}"))
    return made
