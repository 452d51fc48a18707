"""Runs whose rate is in percent of a base rate, which is the measured throughput with no rate."""

from typing import NamedTuple

from spbench._execution.session import Session, title_of
from spbench._model import rates
from spbench._model.columns import Row
from spbench._model.record import Record
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._model.warnings import DISTURBED, UNPACED_RATE_SUSPECT

_LEAST_SAMPLE_S = 1.0
_NOT_IN_THE_BASE = ("frequency", "freq_pattern", "relative_rate", "arrival", "output", "label")
_BASE_COLUMNS = [
    setting.column
    for name, setting in SETTINGS.items()
    if setting.column and not setting.pooled and name not in _NOT_IN_THE_BASE
]
BaseKey = tuple[object, ...]


class BaseRate(NamedTuple):
    items_per_s: float
    disturbed: bool


def base_key(row: Row) -> BaseKey:
    """Runs have the same key if they would have the same unpaced run, but for its seed."""
    return tuple(row[column] for column in _BASE_COLUMNS)


def base_of(row: Row) -> BaseRate | None:
    """The base rate that a run was given, if it was given one."""
    if not row["unpaced_rate"]:
        return None
    return BaseRate(row["unpaced_rate"], UNPACED_RATE_SUSPECT.is_in(row))


def run_at_rate(session: Session, spec: RunSpec, title: str, base: BaseRate | None) -> Record:
    """Makes a run with any kind of rate. A relative one with no `base` has it measured first.

    If that measurement fails, its record is stored and returned in place of the run's.
    """
    if not spec.relative_rate:
        return session.run(spec, title)
    if base is None:
        if (unpaced := _run_unpaced(session, spec)).row["status"] != "ok":
            return unpaced
        base = BaseRate(unpaced.row["throughput"], DISTURBED.is_in(unpaced.row))
    rate, disturbed = base

    def warn_of_base(record: Record) -> None:
        if disturbed:
            record.set_warnings(*record.warnings, UNPACED_RATE_SUSPECT(rate=rate))

    paced = spec._replace(unpaced_rate=rate, **rates.absolute(spec.relative_rate, rate))
    return session.run(paced, title, review=warn_of_base)


def _run_unpaced(session: Session, spec: RunSpec) -> Record:
    """The same run with no rate, as in the SPBench paper.

    A run that is too short to give a good figure is made again for a longer time.
    """
    title = f"Finding the unpaced rate of {title_of(spec)}"
    sample = spec._replace(arrival="fixed", output=None, test_result=False)
    if not sample.duration_s:  # Unpaced, the items may all be read within the warm-up.
        sample = sample._replace(warmup_s=0)
    record = session.run(session.as_probe(sample), title, keep=False)
    if record.row["status"] == "ok" and record.row["elapsed_s"] < _LEAST_SAMPLE_S / 2:
        longer = sample._replace(
            items=None, duration_s=spec.warmup_s + _LEAST_SAMPLE_S, warmup_s=spec.warmup_s
        )
        longer = session.as_probe(longer)
        record = session.run(longer, f"{title}, over a longer time", keep=False)
    return record
