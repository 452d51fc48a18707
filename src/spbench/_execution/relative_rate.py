"""Turns a rate in percent into items per second, by measuring the unpaced rate."""

from spbench._execution.session import Session, title_of
from spbench._model import rates
from spbench._model.run_spec import RunSpec

_LEAST_SAMPLE_S = 1.0


def with_absolute_rate(session: Session, spec: RunSpec) -> RunSpec | None:
    """The run with its rate in items per second. None if the unpaced run failed, and was stored.

    The unpaced rate is measured anew for each run. Runs that shared one sample would share its
    error, and still count as independent.
    """
    if not spec.relative_rate:
        return spec
    if not (rate := _unpaced_rate(session, spec)):
        return None
    return spec._replace(unpaced_rate=rate, **rates.absolute(spec.relative_rate, rate))


def _unpaced_rate(session: Session, spec: RunSpec) -> float | None:
    """The throughput of the same run with no rate, as in the SPBench paper.

    A run that is too short to give a good figure is made again for a longer time.
    """
    title = f"Finding the unpaced rate of {title_of(spec)}"
    sample = spec._replace(arrival="fixed", output=None, test_result=False)
    if not sample.duration_s:  # Unpaced, the items may all be read within the warm-up.
        sample = sample._replace(warmup_s=0)
    row = session.run(sample, title, keep=False).row
    if row["status"] == "ok" and row["elapsed_s"] < _LEAST_SAMPLE_S / 2:
        longer = sample._replace(
            items=None, duration_s=spec.warmup_s + _LEAST_SAMPLE_S, warmup_s=spec.warmup_s
        )
        row = session.run(longer, f"{title}, over a longer time", keep=False).row
    rate: float | None = row["throughput"]
    return rate
