"""The estimates of each configuration, as the report, `campaign` and typeset tables show them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spbench._analysis.configurations import Group, group, short_names
from spbench._analysis.disturbance import count_disturbed
from spbench._analysis.estimates import Estimate, Repetitions
from spbench._analysis.metrics import measured, metric_for
from spbench._analysis.swept_defaults import with_swept_defaults
from spbench._model.columns import Column, Row
from spbench._model.warnings import RATE_NOT_SUSTAINED


def count_not_sustained(rows: Iterable[Row]) -> int:
    return sum(map(RATE_NOT_SUSTAINED.is_in, rows))


@dataclass(frozen=True, eq=False)
class TableLine:
    name: str
    configuration: Group
    estimates: dict[Column, Estimate | None]

    @property
    def runs(self) -> int:
        return len(self.configuration.rows)

    @property
    def disturbed_runs(self) -> int:
        return count_disturbed(self.configuration.rows)

    @property
    def runs_not_sustained(self) -> int:
        return count_not_sustained(self.configuration.rows)


class EstimateTable:
    """A line for each configuration, and a column for each of the metrics that was measured."""

    def __init__(self, rows: Sequence[Row], metrics: Iterable[str]) -> None:
        groups = with_swept_defaults(group(rows))
        names, self.shared_settings = short_names(groups)
        columns = dict.fromkeys(metric_for(name, rows) for name in metrics)
        self.metrics = [each for each in columns if measured(rows, each.name)]
        self.lines = []
        for name, each in zip(names, groups, strict=True):
            runs = Repetitions(each.rows)
            self.lines.append(TableLine(name, each, {x: runs.estimate(x) for x in self.metrics}))

    @property
    def has_few_items(self) -> bool:
        return any(x and x.has_few_items for line in self.lines for x in line.estimates.values())
