"""Whether the backlog of a run at a constant rate grows, by a finer test than every run gets."""

import math
from statistics import median

from spbench._model.record import Record
from spbench._model.warnings import RATE_NOT_SUSTAINED

_GROWTH = 0.002  # Response times may rise by this share of the time that passes.


def response_rise_s(record: Record) -> float | None:
    """The rise in response time from the first third of the trace to the last, if it is not noise.

    Response times also show items that pile up in queues. Medians ignore a stall of the machine.
    """
    row = record.row
    lines = [each for each in record.trace if each["response_mean_ms"] is not None]
    lines = [each for each in lines if each["time_s"] > row["warmup_s"]]
    if not (third := len(lines) // 3):
        return None
    early, late = (
        [median(each[column] for each in part) for column in ("time_s", "response_mean_ms")]
        for part in (lines[:third], lines[-third:])
    )
    batch_s = row["items"] / row["batches"] / row["frequency"]
    # Poisson arrivals stray from their mean by the root of their number.
    stray_s = math.sqrt(row["items"]) / row["frequency"] / 2 if row["arrival"] == "poisson" else 0
    rise_s: float = (late[1] - early[1]) / 1000
    return rise_s if rise_s > max(_GROWTH * (late[0] - early[0]), batch_s, stray_s) else None


def warn_of_growth(record: Record) -> None:
    """Adds the warning before the run is stored, so that plots agree with the search."""
    if (
        record.row["status"] != "ok"
        or not record.row["frequency"]
        or RATE_NOT_SUSTAINED.code in record.row["warnings"]
    ):
        return
    if rise_s := response_rise_s(record):
        warning = RATE_NOT_SUSTAINED(why=f"response times rose by {rise_s:.3g} s")
        record.set_warnings(warning, *record.warnings)
