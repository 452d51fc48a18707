"""The runs that a speed-up is relative to."""

import shlex
import warnings
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from spbench._analysis.configurations import (
    DEFAULT_SET_BY,
    Group,
    as_words,
    counted,
    group,
    group_by,
    input_hashes,
    name_of,
)
from spbench._analysis.disturbance import count_disturbed, with_mark
from spbench._analysis.metrics import BASELINE
from spbench._analysis.workloads import WORK, is_paced, params_in, work_key, work_of
from spbench._catalog.built_in import built_in
from spbench._catalog.registry import registry
from spbench._model.columns import CONFIGURATION, IDENTITY, RELATIVE, Row
from spbench._model.registry import UNREPLICATED
from spbench._model.workers import counts_in
from spbench._planning.command_line import exec_line
from spbench._results.filters import filter_rows
from spbench._results.read import read_rows, rows_in
from spbench._util import values
from spbench._util.errors import UsageError

_FLAGS_OF_WORK = {"input": "input", "item_limit": "items", "duration_s": "duration"}
_FLAGS_OF_WORK |= {"warmup_s": "warmup", "in_memory": "in_memory", "label": "label"}
_MOST_COMMANDS = _MOST_NAMES = 3
_INSTRUMENTS = ("latency_monitor", "counters", "profile")  # Each of these slows a run.
_HOW = [x for x in CONFIGURATION if x not in (*WORK, *DEFAULT_SET_BY)]


class Baseline(NamedTuple):
    name: str
    rows: list[Row]
    throughput: float
    workers: int | None


def is_sequential(row: Row) -> bool:
    return bool(row["ppi"] == built_in().roles.reference_ppi)


def workers_of(row: Row) -> int | None:
    """What an efficiency divides by. A pipeline that ignores -nthreads has no such number."""
    if row["pattern"] in UNREPLICATED:
        return 1 if is_sequential(row) else None
    own = sum(counts_in(row["workers"]).values()) if row["workers"] else 0
    return max(int(row["nthreads"] or 1), own)


def _chooser(given: object) -> Callable[[list[Row]], list[Row]]:
    """A function that keeps the runs which -baseline names."""
    if given is None:
        return lambda rows: list(filter(is_sequential, rows))
    texts = values.texts(given)
    if texts and all("=" in each for each in texts):
        return lambda rows: filter_rows(rows, values.conditions(texts))
    if len(texts) != 1:
        raise UsageError("-baseline takes one name, or conditions of the form COLUMN=VALUE.")
    return lambda rows: [
        x for x in rows if texts[0] in (x["ppi"], x["label"]) or fnmatchcase(x["benchmark"], *texts)
    ]


def _has_a_speed(row: Row) -> bool:
    """A paced run's throughput is the offered rate, and says nothing of its speed."""
    return bool(row["throughput"]) and not is_paced(row)


def _same_input_and_code(one: Group, other: Group) -> bool:
    hashes = [set(input_hashes(each.rows)) for each in (one, other)]
    if all(hashes) and hashes[0].isdisjoint(hashes[1]):
        return False
    builds, commits = (
        [set(filter(None, (row.get(column) for row in each.rows))) for each in (one, other)]
        for column in ("code_hash", "source_commit")
    )
    if not all(builds) or builds[0] & builds[1]:
        return True
    # The hash also covers a PPI of the user's, so for one of those only the commits can tell.
    known = (registry().by_name.get(each.rows[0]["benchmark"]) for each in (one, other))
    if all(each and not (each.adapter.own or each.operator_copy) for each in known):
        return False
    return commits[0] == commits[1] or bool(commits[0] & commits[1])


def _throughput(configuration: Group) -> float:
    return fmean(row["throughput"] for row in configuration.rows)


def _other_runs(rows: Sequence[Row], source: Path | None) -> list[Row]:
    """The runs that are stored with these, and that a filter such as -bench has left out."""
    with warnings.catch_warnings(action="ignore"):  # A damaged run has been reported already.
        if source and source.is_file():
            ids = {row["run_id"] for row in rows}
            return [row for row in read_rows(source) if row["run_id"] not in ids]
        known = {row["run_dir"] for row in rows if row["run_dir"]}
        folders = [Path(each) for each in sorted({x.rpartition("/")[0] for x in known})]
        return [row for folder in folders if folder.is_dir() for row in rows_in(folder, known)]


class _Candidates:
    """The configurations that may be baselines, which are the same whatever the filters chose."""

    def __init__(self, rows: Sequence[Row], given: object, source: Path | None) -> None:
        self._is_default, choose = given is None, _chooser(given)
        given_runs, others = (
            group(choose(list(filter(_has_a_speed, counted(each)))))
            for each in (rows, _other_runs(rows, source))
        )
        # If a filter has kept only some runs of a configuration, those are the ones that count.
        kept = {_identity(each) for each in given_runs}
        every = [*given_runs, *(each for each in others if _identity(each) not in kept)]
        self._by_work = group_by(every, work_key)

    def baseline_of(self, configuration: Group) -> Baseline | None:
        def distance(other: Group) -> tuple[float, ...]:
            own, its = configuration.settings, other.settings
            apart = sum(own[x] != its[x] for x in CONFIGURATION if x not in ("nthreads", "workers"))
            return (
                sum(bool(its[x]) and not own[x] for x in _INSTRUMENTS),
                0 if self._is_default else apart,
                own["label"] != its["label"],
                own["revision"] != its["revision"],
                -(its["revision"] or 1),
                its["nthreads"] or 1,
                -_throughput(other),
            )

        alike = self._by_work.get(work_key(configuration), [])
        if not (choice := [each for each in alike if _same_input_and_code(each, configuration)]):
            return None
        best = min(choice, key=distance)
        name = name_of(best.settings, ["label"])
        return Baseline(name, best.rows, _throughput(best), workers_of(best.rows[0]))


def _identity(configuration: Group) -> tuple[object, ...]:
    latest_run = configuration.rows[-1]
    code = latest_run.get("input_hash"), latest_run.get("code_hash")
    return *(configuration.settings[column] for column in IDENTITY), *code


def _command_for(configuration: Group) -> str:
    """The command that makes the sequential runs of a configuration's work."""
    row, work = configuration.rows[0], work_of(configuration)
    options = {flag: row[column] for column, flag in _FLAGS_OF_WORK.items() if row[column]}
    options |= {"benchmark": f"{row['app']}_{built_in().roles.reference_ppi}"}
    options |= {"param": params_in(work), "repeat": max(len(configuration.rows), 3)}
    options |= {"output": "output/"} if row["writes_output"] else {}
    options |= {"user_arg": shlex.split(row["user_args"])} if row["user_args"] else {}
    return exec_line(options)


def _why_lacking(lacking: Sequence[Group], given: object) -> str:
    which = name_of(lacking[0].settings) + f" and {len(lacking) - 1:,} more" * (len(lacking) > 1)
    same = "the same input, parameters, length, code and machine"
    if given is not None:
        return f"-baseline {' '.join(values.texts(given))}: no such run has {same} as {which}."
    sequential = built_in().roles.reference_ppi
    known = (x for x in lacking if f"{x.settings['app']}_{sequential}" in registry().by_name)
    commands = list(dict.fromkeys(map(_command_for, known)))
    listed = "".join(f"\n  {each}" for each in commands[:_MOST_COMMANDS])
    return (
        f"no sequential run has {same} as {which}, so it has no speed-up. Name other runs with "
        f"-baseline{f', or make them:{listed}' if listed else '.'}"
    )


def _relative_columns(row: Row, baseline: Baseline) -> Row:
    speedup, workers = row["throughput"] / baseline.throughput, workers_of(row)
    efficiency = speedup * baseline.workers / workers if workers and baseline.workers else None
    return {"speedup": speedup, "efficiency": efficiency, BASELINE: baseline}


def with_baselines(
    rows: Sequence[Row], given: object = None, source: Path | None = None, *, needed: bool = True
) -> list[Row]:
    """Copies of the runs, with the columns of RELATIVE in those that have a baseline.

    `given` is the value of -baseline, and `source` is where the runs were read from. If the metrics
    are `needed`, runs without a baseline give a warning, or UsageError if no run has one.
    """
    if own := [name for name in RELATIVE if rows and name in rows[0] and BASELINE not in rows[0]]:
        if not needed:
            return list(rows)
        raise UsageError(f"the frame's column {own[0]} has a built-in metric's name. Rename it.")
    candidates, lacking = _Candidates(rows, given, source), []
    added: dict[int, Row] = {}
    for each in group(filter(_has_a_speed, counted(rows))):
        if baseline := candidates.baseline_of(each):
            added |= {id(row): _relative_columns(row, baseline) for row in each.rows}
        else:
            lacking.append(each)
    if needed and lacking:
        why = _why_lacking(lacking, given)
        if not added:
            raise UsageError(why)
        warnings.warn(why[0].upper() + why[1:], stacklevel=1)
    elif needed and counted(rows) and not added:
        raise UsageError(
            "a speed-up needs unpaced runs that had items, since the throughput of a paced run is "
            "the rate that it was offered. Make runs without -frequency and -freq-pattern."
        )
    if (
        disturbed := [x.name for x in baselines_in(added.values()) if count_disturbed(x.rows)]
        * needed
    ):
        warnings.warn(
            f"The machine disturbed runs of the baseline {disturbed[0]}, so speed-ups may be too "
            "high. Make them again on a quiet machine.",
            stacklevel=1,
        )
    return [row | added[id(row)] if id(row) in added else row for row in rows]


def for_metrics(
    rows: Sequence[Row], metrics: Iterable[str], given: object, source: Path | None
) -> Sequence[Row]:
    """The runs, with baselines if one of the metrics needs them."""
    if any(name in RELATIVE for name in metrics):
        return with_baselines(rows, given, source)
    if given is not None:
        raise UsageError(
            "-baseline is for the metrics speedup and efficiency. Add -metric speedup."
        )
    return rows


def baselines_in(rows: Iterable[Row]) -> list[Baseline]:
    return list({x.name: x for row in rows if (x := row.get(BASELINE))}.values())


def describe_baselines(rows: Sequence[Row], name_of_run: Callable[[Row], str]) -> str:
    """A sentence that tells the runs' baselines from other runs, or nothing if they have none."""
    pairs = {(x.name, row["label"]): x for row in rows if (x := row.get(BASELINE))}
    names: dict[str, None] = {}
    for (_, label), baseline in pairs.items():
        first = baseline.rows[0]
        words = as_words(first, [*_HOW, *["label"] * (first["label"] != label)])
        names[with_mark(", ".join([name_of_run(first), *words]), baseline.rows)] = None
    listed = "; ".join(list(names)[:_MOST_NAMES]) + " and others" * (len(names) > _MOST_NAMES)
    return f"Baseline: {listed}." if names else ""


def is_own_baseline(rows: Sequence[Row]) -> bool:
    baseline = rows[0].get(BASELINE)
    return bool(baseline and {x["run_id"] for x in baseline.rows} == {x["run_id"] for x in rows})
