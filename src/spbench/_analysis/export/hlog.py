"""An HdrHistogram interval log, in nanoseconds: a run is an interval, tagged by configuration."""

import re
from collections.abc import Sequence
from datetime import datetime

from hdrh.histogram import HdrHistogram

from spbench._analysis.configurations import group, named, ok_rows
from spbench._analysis.histogram import Histogram, has_histograms, read_histograms
from spbench._model.columns import TIMES, Row
from spbench._results.run_files import with_parts
from spbench._util.errors import UsageError

_DIGITS = 2  # which gives the borders of our buckets
_LONGEST_NS = 2**56  # two years


def _encode(histogram: Histogram) -> str:
    theirs = HdrHistogram(1, _LONGEST_NS, _DIGITS)
    for least_ns, count in zip(histogram.least_ns.tolist(), histogram.counts.tolist(), strict=True):
        theirs.record_value(least_ns, count)
    return str(theirs.encode().decode())


# The package's own log writer has no tags, and so only version 1.2.
def hlog(rows: Sequence[Row], kinds: Sequence[str]) -> str:
    for kind in set(kinds) - set(TIMES):
        raise UsageError(f"-metric {kind}: a histogram is of latency or of response.")
    groups = group(ok_rows(rows))
    intervals = [
        (
            datetime.fromisoformat(row["started_at"]),
            row["elapsed_s"],
            re.sub(r"[\s,]+", ";", f"{kind}:{name}"),
            found[kind],
        )
        for name, each in named(groups)
        for row, found in with_parts(filter(has_histograms, each.rows), read_histograms)
        for kind in kinds
        if kind in found
    ]
    if not intervals:
        raise UsageError(f"none of these runs has a histogram of {' or '.join(kinds)}.")
    intervals.sort(key=lambda each: each[0])
    start = intervals[0][0]
    lines = [
        "#[Histogram log format version 1.3]",
        f"#[StartTime: {start.timestamp():.3f} (seconds since epoch), {start:%F %T} UTC]",
        f"#[BaseTime: {start.timestamp():.3f} (seconds since epoch)]",
        '"StartTimestamp","Interval_Length","Interval_Max","Interval_Compressed_Histogram"',
    ]
    for began, length_s, tag, histogram in intervals:
        times = f"{(began - start).total_seconds():.3f},{length_s:.6f},{histogram.max_ns / 1e6:.6f}"
        lines.append(f"Tag={tag},{times},{_encode(histogram)}")
    return "\n".join(lines) + "\n"
