"""What `sustain` and `tune` share: how long a probe is, and whether it held its rate."""

import math
from collections.abc import Mapping, Sequence

from spbench._catalog.registry import benchmark_of, registry
from spbench._model.columns import Row
from spbench._model.endpoints import NO_MATCHING
from spbench._model.flags import Options
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._model.warnings import DISTURBED, RATE_NOT_SUSTAINED
from spbench._planning.axes import values_of
from spbench._planning.options import MAX_OUTPUT_DELAY, MAX_P99
from spbench._util.errors import UsageError

# A limit other than the backlog has a flag, and a column that the flag bounds.
BOUNDS = {
    "p99": (MAX_P99, "response_p99_ms"),
    "output_delay": (MAX_OUTPUT_DELAY, "output_delay_p99_ms"),
}
BOUND_FLAGS = tuple(flag for flag, _ in BOUNDS.values())
PROBE_S = 2.0
LEAST_BATCHES = 100  # A probe is lengthened until it has this many batches.
FEWEST_BATCHES = 20  # A probe whose length the user chose is refused with fewer.
_TRACE_ROWS = 24


def pop_bounds(options: Options) -> dict[str, float]:
    """Takes the bounds out of the options. They are in milliseconds, by the keys of BOUNDS."""
    return {limit: options.pop(x.key) for limit, (x, _) in BOUNDS.items() if x.key in options}


def check_open_arrivals(options: Options) -> None:
    if "closed" in values_of(options, "arrival"):
        raise UsageError("-arrival closed waits for the pipeline, so it sustains any rate.")


def check_bounds(spec: RunSpec, bounds_ms: Mapping[str, float]) -> None:
    """Raises UsageError for a bound on a figure that the run will not have."""
    if bounds_ms and spec.match == NO_MATCHING:
        raise UsageError("-match none times no line, so there is no percentile to bound.")
    if "output_delay" not in bounds_ms:
        return
    if not benchmark_of(spec).adapter.watermark_param:
        able = next(x.ppi for x in registry().adapters.values() if x.watermark_param)
        raise UsageError(
            f"-max-output-delay: {spec.benchmark} has no watermarks, as `{able}` does. "
            "Use -max-p99."
        )
    if spec.params.get("unit") == "items":
        raise UsageError("-max-output-delay: no watermark closes a count window. Use -max-p99.")


def check_has_items(row: Row) -> None:
    if not row["items"]:
        raise UsageError(f"the input of {row['benchmark']} has no items, so it has no rate.")


def check_long_enough(benchmark: str, batches: int) -> None:
    if batches < FEWEST_BATCHES:
        raise UsageError(
            f"a probe of {benchmark} would have only {batches} batches, in which no "
            f"growth can show. It needs {FEWEST_BATCHES}: raise -items or -duration."
        )


def lengthened_s(elapsed_s: float, batches: float) -> int:
    """How long a probe must last to have LEAST_BATCHES, if it had these in that time."""
    return math.ceil(elapsed_s * LEAST_BATCHES / batches)


def trace_interval_ms(elapsed_s: float) -> int:
    """An interval that gives the trace enough rows for a growth of the backlog to show."""
    return max(round(1000 * elapsed_s / _TRACE_ROWS), 1)


def broken_limit(row: Row, bounds_ms: Mapping[str, float]) -> str | None:
    """What a paced run broke: "backlog", one of BOUNDS, or nothing."""
    if RATE_NOT_SUSTAINED.is_in(row):
        return "backlog"
    for limit, bound_ms in bounds_ms.items():
        flag, column = BOUNDS[limit]
        if row[column] is None:
            at = f" at {row['frequency']:,g} items/s" if row["frequency"] else ""
            if row["match"]:
                raise UsageError(f"-{flag.names[0]}: no line got an answer{at}. Raise -duration.")
            raise UsageError(
                f"-{flag.names[0]}: no window closed in a probe{at}. "
                "Raise -duration, or shorten the windows and epochs."
            )
        if row[column] > bound_ms:
            return limit
    return None


def count_disturbed(records: Sequence[Record]) -> int:
    return sum(DISTURBED.is_in(record.row) for record in records)


def disturbance_notice(title: str, records: Sequence[Record], effect: str, redoes: int) -> str:
    return (
        f"Warning: {title}: {count_disturbed(records)} of {len(records)} probes were disturbed, "
        f"so {effect}. Measure on a quiet machine, or "
        f"{'raise -redo-disturbed' if redoes else 'add -redo-disturbed 3'}."
    )
