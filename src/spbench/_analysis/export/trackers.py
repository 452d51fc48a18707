"""github-action-benchmark and Bencher, which follow one value for each configuration over time."""

from collections.abc import Iterator, Sequence

from spbench._analysis import configurations
from spbench._analysis.configurations import NAMING, Group, as_words, group, named, ok_rows
from spbench._analysis.disturbance import count_disturbed, warn_of_unmarked
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import metric_for
from spbench._model.columns import Column, Row
from spbench._util.errors import UsageError

_MOST_PARAMETERS = 8  # Bencher takes no more parameters than this.

_Estimates = dict[Column, Estimate]


def _figures(rows: Sequence[Row], names: Sequence[str]) -> Iterator[tuple[str, Group, _Estimates]]:
    """A metric that was not measured is left out, since these tools would read it as 0."""
    for name, each in named(group(ok_rows(rows))):
        repetitions = Repetitions(each.rows)
        chosen = (metric_for(metric, each.rows) for metric in names)
        if found := {metric: value for metric in chosen if (value := repetitions.estimate(metric))}:
            yield name, each, found


def github_action(rows: Sequence[Row], metrics: Sequence[str]) -> list[Row]:
    if len({metric_for(name, []).more_is_better for name in metrics}) > 1:
        raise UsageError(
            "-metric: github-action-benchmark judges a whole file in one direction, so export "
            "throughput and the other figures apart. A figure of your own goes with throughput if "
            "it is given as NAME:higher."
        )
    entries = []
    for name, runs, found in _figures(rows, metrics):
        disturbed = f", disturbed: {count}" if (count := count_disturbed(runs.rows)) else ""
        for metric, each in found.items():
            entry = {"name": f"{name}: {metric.name}", "unit": metric.unit, "value": each.value}
            if each.low is not None and each.high is not None:
                entry["range"] = f"± {max(each.high - each.value, each.value - each.low):.3g}"
            entries.append(entry | {"extra": f"runs: {each.runs}{disturbed}"})
    return entries


def _measures(found: _Estimates) -> Row:
    measures = {}
    for metric, each in found.items():
        bounds = {} if each.low is None else {"lower_value": each.low, "upper_value": each.high}
        if (slug := metric.name.replace("_", "-")) in measures:
            raise UsageError(
                f"-metric {metric.name}: Bencher would call two of these metrics {slug}. Export "
                "them apart, or rename one."
            )
        measures[slug] = {"value": each.value, **bounds}
    return measures


def bencher_v0(rows: Sequence[Row], metrics: Sequence[str]) -> Row:
    warn_of_unmarked(rows, "bencher-v0")
    return {name: _measures(found) for name, _, found in _figures(rows, metrics)}


def _parameters(settings: Row, differing: Sequence[str] = ()) -> Row:
    """The label, machine and input's hash are parameters only where they tell runs apart."""
    omitted = {*NAMING, "label", "machine_id", "input_hash"} - set(differing)
    columns = [x for x in settings if x not in omitted and as_words(settings, [x])]
    if len(columns) <= _MOST_PARAMETERS:
        return {column: settings[column] for column in columns}
    kept, rest = columns[: _MOST_PARAMETERS - 1], columns[_MOST_PARAMETERS - 1 :]
    return {x: settings[x] for x in kept} | {"other": " ".join(as_words(settings, rest))}


def bencher_v1(rows: Sequence[Row], metrics: Sequence[str]) -> Row:
    def key(each: Group) -> str:
        return repr((each.settings["benchmark"], _parameters(each.settings)))

    warn_of_unmarked(rows, "bencher-v1")
    figures = list(_figures(rows, metrics))
    alike = configurations.group_by((each for _, each, _ in figures), key)
    exported: dict[str, list[Row]] = {}
    for _, each, found in figures:
        parameters = _parameters(each.settings, configurations.varying(alike[key(each)]))
        entry = {"parameters": parameters, "measures": _measures(found)}
        exported.setdefault(each.settings["benchmark"], []).append(entry)
    return exported
