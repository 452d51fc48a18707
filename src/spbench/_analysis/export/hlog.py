"""An HdrHistogram interval log, in nanoseconds: a run is an interval, tagged by configuration."""

import re
from collections.abc import Sequence
from datetime import datetime

from hdrh.histogram import HdrHistogram

from spbench._analysis.configurations import group, named, ok_rows
from spbench._analysis.histogram import Histogram, has_histograms, read_histograms
from spbench._model.columns import TIMES, Row
from spbench._model.warnings import DISTURBED
from spbench._results.run_files import read_each
from spbench._util.errors import UsageError

_DIGITS = 2  # At this precision, HdrHistogram's buckets have the same borders as ours.
_LONGEST_NS = 2**56  # This is about two years.


def _encode(histogram: Histogram) -> str:
    hdr = HdrHistogram(1, _LONGEST_NS, _DIGITS)
    for least_ns, count in zip(histogram.least_ns.tolist(), histogram.counts.tolist(), strict=True):
        hdr.record_value(least_ns, count)
    return str(hdr.encode().decode())


# The hdrh package's own log writer is not used, since it writes version 1.2, which has no tags.
def hlog(rows: Sequence[Row], kinds: Sequence[str]) -> str:
    for kind in set(kinds) - set(TIMES):
        raise UsageError(f"-metric {kind}: a histogram is of latency or of response.")
    intervals = [
        (datetime.fromisoformat(row["started_at"]), row, f"{kind}:{name}", found[kind])
        for name, each in named(group(ok_rows(rows)))
        for row, found in read_each(filter(has_histograms, each.rows), read_histograms)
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
    for began, row, name, histogram in intervals:
        tag, offset_s = re.sub(r"[\s,]+", ";", name), (began - start).total_seconds()
        times = f"{offset_s:.3f},{row['elapsed_s']:.6f},{histogram.max_ns / 1e6:.6f}"
        if DISTURBED.is_in(row):
            lines.append("#[The next interval is of a disturbed run]")
        lines.append(f"Tag={tag},{times},{_encode(histogram)}")
    return "\n".join(lines) + "\n"
