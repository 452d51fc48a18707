"""Measures a range, has its steps found, and gives a row for each commit and metric."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from statistics import median

from spbench._analysis.configurations import name_of
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.metrics import P99, metric_for, parse_metrics, refuse_relative
from spbench._analysis.verdicts import judge
from spbench._experiments.history.commit_runs import CommitRuns, Key
from spbench._experiments.history.search import Step, StepSearch, spread
from spbench._experiments.repository import Repository
from spbench._model.columns import INTEGER, NUMBER, TEXT, Row
from spbench._model.flags import parse_values, spelled_by_key
from spbench._model.observer import Observer
from spbench._model.rates import Relative
from spbench._planning.options import HISTORY, PASSED_TO_SIDES, parse_options
from spbench._util import paths
from spbench._util.errors import SpbenchError, UsageError
from spbench._util.git import abbreviated

COLUMNS = {
    **dict.fromkeys(("configuration", "commit", "subject", "metric", "status"), TEXT),
    **dict.fromkeys(("value", "change", "low", "high"), NUMBER),
    **dict.fromkeys(("verdict", "note"), TEXT),
    **dict.fromkeys(("runs", "disturbed_runs"), INTEGER),
}
_REPEAT, _MOST_COMMITS = 3, 50


def history_rows(span: str, given: Mapping[str, object], observer: Observer) -> list[Row]:
    """`given` has the flags of HISTORY. The commits of each series are given oldest first."""
    options = parse_values(given, HISTORY)
    typed = {k: x for k, x in spelled_by_key(given, HISTORY).items() if k in PASSED_TO_SIDES}
    parse_options(typed)  # A fault in the flags is not to be blamed on each commit.
    if any(isinstance(options.get(key), Relative) for key in ("frequency", "freq_pattern")):
        raise UsageError("history gives all commits one rate, so give it in items per second.")
    metrics = parse_metrics(options.get("metric"), ("throughput",))
    refuse_relative(metrics, "history")
    repository = Repository.current()
    subjects = repository.commits_of(span)
    results = paths.results(options.get("results"))
    runs = CommitRuns(repository, list(subjects), typed, results, observer)
    places = spread(len(subjects), options.get("max_commits", _MOST_COMMITS))
    runs.plan(places)
    if not any(each.is_own for each in runs.configurations.values()):
        raise UsageError("those benchmarks have none of your code, so no commit can change them.")
    runs.survey(places, options.get("repeat", _REPEAT))
    threshold = options.get("threshold", 5) / 100
    series = [(key, metric) for key in runs.configurations for metric in metrics]
    steps = [_steps(runs, key, metric, threshold) for key, metric in series]
    rows = [
        row
        for (key, metric), found in zip(series, steps, strict=True)
        for row in _rows(runs, key, metric, found, list(subjects.items()))
    ]
    if len({row["commit"] for row in rows if row["value"] is not None}) < 2:
        if not runs.problems:
            raise UsageError(f"-metric {','.join(metrics)}: these runs did not measure that.")
        cause = next(iter(runs.problems.values()))[1]
        raise SpbenchError(f"fewer than two commits of {span} could be measured: {cause}")
    return rows


def _column(runs: CommitRuns, key: Key, metric: str) -> str:
    rows = [row for (each, _), made in runs.runs.items() if each == key for row in made]
    return metric_for(metric, rows).name


def _median(rows: Sequence[Row], column: str) -> float | None:
    figures = [row[column] for row in rows if row.get(column) is not None]
    return median(figures) if figures else None


def _steps(runs: CommitRuns, key: Key, metric: str, threshold: float) -> list[Step]:
    column = _column(runs, key, metric)
    judged = [column if metric == P99 else metric]  # The name as typed has the direction.

    @cache
    def compare(before: int, after: int) -> Row | None:
        if stored := runs.stored_pairs(key, (before, after)):
            (line,) = judge([stored], judged, threshold)
            if line["verdict"] != "inconclusive":
                return line
        made = runs.new_pairs(key, (before, after)) if usable(before) and usable(after) else None
        return judge([made], judged, threshold)[0] if made else None

    def usable(place: int) -> bool:
        return (key, place) not in runs.problems

    places = [place for each, place in runs.runs if each == key and usable(place)]
    medians = {x: _median(runs.unpaired(key, x), column) for x in places}
    values = {x: value for x, value in medians.items() if value is not None}
    return StepSearch(compare, usable, threshold).steps(values)


def _of_step(step: Step, before: str) -> Row:
    line, between = step.line, step.after - step.before - 1
    others = f"{between} commit{'s' * (between > 1)}"
    if step.located:
        note = f"The step may also be in the {others} before it, which cannot be measured"
        found = {key: line[key] for key in ("verdict", "low", "high")}
        notes = filter(None, (note if between else None, line["note"]))
        return found | {"change": line["ratio"], "note": ". ".join(notes) or None}
    if line["verdict"] == "inconclusive":
        cause = line["note"] or "They are too noisy. Lengthen the runs"
        note = f"There may be a step since {before}, but paired runs did not confirm it. {cause}"
    else:
        ratio = f", by a ratio of {line['ratio']:.3f}" if line["ratio"] else ""
        note = (
            f"It is {line['verdict']} than {before}{ratio}, but no single commit was confirmed as "
            "the cause"
        ) + (f". {line['note']}" if line["note"] else "")
    return {"verdict": "inconclusive", "note": note}


def _rows(
    runs: CommitRuns,
    key: Key,
    metric: str,
    steps: Sequence[Step],
    commits: Sequence[tuple[str, str]],
) -> Iterator[Row]:
    column, name = _column(runs, key, metric), name_of(runs.configurations[key].settings)
    at = {each.after: _of_step(each, abbreviated(commits[each.before][0])) for each in steps}
    for place, (commit, subject) in enumerate(commits):
        rows = runs.unpaired(key, place) or runs.runs.get((key, place), [])
        status, note = runs.problems.get((key, place), ("ok" if rows else "skipped", None))
        rows = rows if status == "ok" else []
        row: Row = dict.fromkeys(COLUMNS) | {"configuration": name, "metric": column}
        row |= {"commit": commit, "subject": subject, "status": status, "note": note}
        row |= {"runs": len(rows), "disturbed_runs": count_disturbed(rows)}
        yield row | {"value": _median(rows, column)} | at.get(place, {})
