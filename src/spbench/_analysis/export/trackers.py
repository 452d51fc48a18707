"""github-action-benchmark and Bencher, which follow one value for each configuration over time."""

from collections.abc import Iterator, Sequence

from spbench._analysis.configurations import (
    NAMING,
    Group,
    group,
    named,
    ok_rows,
    varying,
    words,
)
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._model.columns import Column, Row
from spbench._util.errors import UsageError

_MOST_PARAMETERS = 8  # Bencher's limit


def _figures(
    rows: Sequence[Row], metrics: Sequence[str]
) -> Iterator[tuple[str, Group, dict[Column, Estimate]]]:
    """What was not measured is left out, since these tools would read it as 0."""
    groups = group(ok_rows(rows))
    for name, each in named(groups):
        repetitions = Repetitions(each.rows)
        chosen = (metric_for(metric, each.rows) for metric in metrics)
        if found := {metric: value for metric in chosen if (value := repetitions.estimate(metric))}:
            yield name, each, found


def github_action(rows: Sequence[Row], metrics: Sequence[str]) -> list[Row]:
    if len({metric_for(name, []).more_is_better for name in metrics}) > 1:
        raise UsageError(
            "-metric: github-action-benchmark judges a whole file in one direction, so export "
            "throughput and the other figures apart."
        )
    entries = []
    for name, _, found in _figures(rows, metrics):
        for metric, estimate in found.items():
            entry: Row = {
                "name": f"{name}: {metric.name}",
                "unit": metric.unit,
                "value": estimate.value,
            }
            if estimate.low is not None and estimate.high is not None:
                entry["range"] = (
                    f"± {max(estimate.high - estimate.value, estimate.value - estimate.low):.3g}"
                )
            entries.append(entry | {"extra": f"runs: {estimate.runs}"})
    return entries


def _measures(found: dict[Column, Estimate]) -> dict[str, dict[str, float]]:
    return {
        metric.name.replace("_", "-"): {
            key: value
            for key, value in (
                ("value", each.value),
                ("lower_value", each.low),
                ("upper_value", each.high),
            )
            if value is not None
        }
        for metric, each in found.items()
    }


def bencher_v0(rows: Sequence[Row], metrics: Sequence[str]) -> Row:
    return {name: _measures(found) for name, _, found in _figures(rows, metrics)}


def _parameters(settings: Row, apart: Sequence[str]) -> Row:
    columns = [c for c in settings if c not in (*NAMING, "label", "machine_id") or c in apart]
    said = [column for column in columns if words(settings, [column])]
    if len(said) <= _MOST_PARAMETERS:
        return {column: settings[column] for column in said}
    kept, rest = said[: _MOST_PARAMETERS - 1], said[_MOST_PARAMETERS - 1 :]
    return {column: settings[column] for column in kept} | {
        "other": " ".join(words(settings, rest))
    }


def bencher(rows: Sequence[Row], metrics: Sequence[str]) -> Row:
    figures = list(_figures(rows, metrics))
    alike: dict[str, list[Group]] = {}
    for _, each, _ in figures:
        alike.setdefault(
            repr((each.settings["benchmark"], _parameters(each.settings, ()))), []
        ).append(each)
    apart = {id(each): varying(groups) for groups in alike.values() for each in groups}
    exported: dict[str, list[Row]] = {}
    for _, each, found in figures:
        entry = {
            "parameters": _parameters(each.settings, apart[id(each)]),
            "measures": _measures(found),
        }
        exported.setdefault(each.settings["benchmark"], []).append(entry)
    return exported
