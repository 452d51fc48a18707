"""Makes what rank 0 measured true for a run on several ranks, or else empty."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spbench._run.process import Outcome
from spbench._run.protocol import Rank

_BOXED = re.compile(r"^-{70,}\n(.*?)\n-{70,}$", re.DOTALL | re.MULTILINE)
_SIGNALLED = re.compile(r"rank (\d+) .*?on node (\S+) exited on signal \d+ \((.*?)\)")
_AFTERMATH = re.compile(r"Primary job +terminated normally")


def cores_of(ranks: Sequence[Rank]) -> Counter[str]:
    """By host."""
    found = {(rank["host"], cpu) for rank in ranks for cpu in rank["allowed_cpus"]}
    return Counter(host for host, _ in found)


def add_up(outcome: Outcome) -> None:
    summary = outcome.ending["summary"] if outcome.ending else None
    ranks = summary["ranks"] if summary else []
    one_host = len(cores_of(ranks)) == 1
    for row in outcome.trace:  # the workers say what they used only at the end
        row["cpu_percent"] = row["rss_mb"] = None
        row["power_w"] = row["power_w"] if one_host else None
    if summary is None:
        return
    peaks = [rank["peak_rss_mb"] for rank in ranks]
    summary["peak_rss_mb"] = sum(filter(None, peaks)) if all(peaks) else None
    summary["cpu_s"] = sum(rank["cpu_s"] for rank in ranks)
    summary["threads_seen"] = sum(rank["threads_seen"] for rank in ranks)
    summary["energy_j"] = summary["energy_j"] if one_host else None
    summary["warnings"] += _crowded_hosts(ranks)


def _crowded_hosts(ranks: Sequence[Rank]) -> Iterator[tuple[str, str]]:
    """Those that the totals would hide."""
    cores = cores_of(ranks)
    if sum(rank["threads_seen"] for rank in ranks) > cores.total():
        return
    for host, count in cores.items():
        if (threads := sum(x["threads_seen"] for x in ranks if x["host"] == host)) > count:
            yield (
                "oversubscribed",
                f"More threads than cores on {host}: {threads} threads ran on {count}, so times "
                "include waiting for a core.",
            )


def launcher_complaint(log: str) -> str | None:
    """Open MPI's reason for ending a run. Its last line is only the edge of a box."""
    boxes = [" ".join(box.split()) for box in _BOXED.findall(log)]
    if died := next(filter(None, map(_SIGNALLED.search, boxes)), None):
        return f"rank {died[1]}, on {died[2]}, was ended by a signal ({died[3]})"
    if not (causes := [box for box in boxes if not _AFTERMATH.match(box)]):
        return None
    own = re.findall(r"^\w*Error: .*", log, re.MULTILINE)  # a rank could not load the build
    return f"the launcher ended the run: {(own or causes)[0][:300]}"
