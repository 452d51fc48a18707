"""Hands an entry's axes to the planner, with the campaign's labels."""

from collections.abc import Iterator
from pathlib import Path

from spbench._experiments.campaign.campaign_file import CampaignFile, Entry
from spbench._model.run_spec import RunSpec
from spbench._planning.axes import Axis
from spbench._planning.planner import Planner


def _in_campaign(flag: str, value: object, file: CampaignFile) -> object:
    if flag == "label":
        return file.name if value is None else f"{value}{file.suffix}"
    if flag == "executor" and isinstance(value, tuple) and "/" in value[0]:
        return (str(Path(value[0]).absolute()), *value[1:])
    return value


def runs_of(
    entry: Entry, file: CampaignFile, planner: Planner, most: int | None = None
) -> Iterator[RunSpec]:
    """The entry's runs. With `most`, only that many values of each axis are taken."""
    axes = [*entry.axes.values(), *([] if "label" in entry.axes else [Axis("label", [None])])]
    return planner.combine(
        [
            axis._replace(values=[_in_campaign(axis.flag, x, file) for x in axis.values[:most]])
            for axis in axes
        ]
    )
