"""The one declaration of each warning that a run can be stored with. A code never changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

WARNINGS: dict[str, "WarningKind"] = {}


class RunWarning(NamedTuple):
    code: str
    message: str  # It says what the warning means for this run, and what to do.


class WarningKind:
    """Calling a kind with the values that its message needs gives the warning for one run."""

    def __init__(self, code: str, message: str = "{message}") -> None:
        self.code, self._message = code, message
        WARNINGS[code] = self

    def __call__(self, **facts: object) -> RunWarning:
        return RunWarning(self.code, self._message.format(**facts))

    def is_in(self, row: Mapping[str, Any]) -> bool:
        """Whether the run of this row has the warning."""
        codes = row.get("warnings") or ""
        return self.code in codes and self.code in codes.split()


RATE_NOT_SUSTAINED = WarningKind("rate_not_sustained", "The offered rate was not sustained: {why}.")
RESPONSE_LOWER_BOUND = WarningKind(
    "response_lower_bound",
    "The run ended with a backlog of {backlog:,}, due and still unread, so the response times are "
    "only a lower bound.",
)
BATCH_CAP_REACHED = WarningKind(
    "batch_cap_reached",
    "Batches were closed by {app}'s cap of {cap:,} items, and not by the interval. Add -batch-size "
    "to choose that limit yourself.",
)
FLAG_OVERRIDDEN = WarningKind(
    "flag_overridden",
    "The benchmark's own code replaced {flags} before the first item. The run's row has what it "
    "set.",
)
SETTINGS_CHANGED_LIVE = WarningKind(
    "settings_changed_live",
    "The benchmark's own code set the rate or the batching during the run. The run's row has them "
    "as they were at the first item, and its trace has what followed.",
)
OVERSUBSCRIBED = WarningKind(
    "oversubscribed",
    "More threads than cores{where}: {threads} threads ran on {cores}, so times include waiting "
    "for a core.",
)
SPIN_OVERSUBSCRIBED = WarningKind(
    "spin_oversubscribed",
    "Spinning threads took cores from working ones, which can be thousands of times slower. Use "
    "-wait block, or fewer threads.",
)
CPU_QUOTA_EXCEEDED = WarningKind(
    "cpu_quota_exceeded",
    "{threads} threads ran under a CPU quota of {quota:g} cores, so the kernel may have paused "
    "them all at times.",
)
WAKEUP_LIMITED = WarningKind(
    "ff_wakeup_limited",
    "In blocking mode, {runtime}'s queues of {queue} carry fewer than {ceiling:,.0f} batches/s "
    "here, which may be what was measured. Raise -queue or -batch-size.",
)
LATE_RECORDS = WarningKind(
    "late_records",
    "Records that came too late were dropped: {count:,}. {remedy}",
)
ROWS_SKIPPED = WarningKind(
    "rows_skipped",
    "Rows with no time, key or value were skipped: {count:,}, the first on line {line} of {file}.",
)
TIME_UNIT_SUSPECT = WarningKind(
    "time_unit_suspect",
    "Times such as {time} were read as milliseconds, and look like {like}. Give -param {remedy}, "
    "or time_unit=ms if they are milliseconds.",
)
VALUES_ROUNDED = WarningKind(
    "values_rounded", "Values were rounded to 15 decimal places, first on line {line} of {file}."
)
NO_WINDOW_CLOSED = WarningKind(
    "no_window_closed",
    "No window closed before the stream's end, so there is no latency. Raise -items, or shorten "
    "the window.",
)
NO_RESULTS = WarningKind(
    "no_results", "No {what} came out, so there is no latency and no response time."
)
TOO_FEW_ITEMS = WarningKind(
    "too_few_items",
    "Too few {what} for a percentile: with {count}, {percentiles} just the maximum. p99 needs 100 "
    "{what}, and p99.9 needs 1,000: raise -items.",
)
DISTURBED = WarningKind(
    "disturbed",
    "The machine disturbed the run, and may have cost it {percent:.0f}% of its speed: {causes}. "
    "Measure on a quiet machine, or add -redo-disturbed 3.",
)
HARNESS_BOUND = WarningKind(
    "harness_bound",
    "The harness itself takes about {own_ns:,.0f} ns for a batch, which is {percent:.0f}% of "
    "{what}, so the figures are partly its own. {advice}",
)
FEW_ITEMS_PER_WORKER = WarningKind(
    "few_items_per_worker",
    "{batches:,} batches give each of {workers} workers only {each:.3g}, so workers stand idle at "
    "the start and the end, and speed-up rises in steps. Raise -items, which loops the input.",
)
END_UNCONFIRMED = WarningKind(
    "end_unconfirmed",
    "Nothing shows that the engine has processed the last {percent:.0f}% of its input, since it "
    "neither answered those lines nor ended. The throughput may be far too high, so have it answer "
    "the last line.",
)
CPU_INCOMPLETE = WarningKind(
    "cpu_incomplete",
    "The program ignores SIGCHLD, so the kernel discards the CPU time of its children as they end, "
    "and the CPU figure may be far too low.",
)
OUTPUT_BUFFERED = WarningKind(
    "output_buffered",
    "The answers came in blocks of about {lines:,} lines, and were held for up to "
    "{held_ms:,.0f} ms, so the times are mostly those of a buffer. "
    "Have the program flush each line: {advice}.",
)
CHILD_PROCESSES = WarningKind(
    "child_processes",
    "Child processes used {percent:.0f}% of the run's CPU time. That time is counted, but their "
    "memory and their threads are not.",
)
COUNTERS_LIMITED = WarningKind(
    "counters_limited",
    "perf_event_open may not count inside the kernel ({cause}), so {effect}. {remedy}",
)
NO_PROFILE = WarningKind("no_profile", "There is no flame graph: {why}.")
PROFILE_INCOMPLETE = WarningKind("profile_incomplete", "The flame graph {why}")
CAMPAIGN_CHANGED = WarningKind("campaign_changed", "earlier runs had another {what}.")
HOST_CHANGED = WarningKind("host_changed", "earlier runs were on another host, of this kind.")
UNPACED_RATE_SUSPECT = WarningKind(
    "unpaced_rate_suspect",
    "The rate is a share of {rate:,.1f} items/s, which a disturbed run measured, so it may be too "
    "low. Measure on a quiet machine, or add -redo-disturbed 3.",
)
FREQUENCY_COUNTS_BATCHES = WarningKind("frequency_counts_batches")

# The harness and the built-in plug-ins raise these, with messages of their own. A user's plug-in
# may add others.
for _code in (
    *("auto_stays_blocking", "auto_uses_cpu_time", "no_watermark", "capture_cut", "trailing_data"),
    *("packets_truncated", "ndpi_caches_active"),
    *("video_ends_early", "video_damaged", "video_may_be_longer", "files_skipped"),
    *("person_not_trained", "index_rebuilt", "index_not_saved", "keyed_serial"),
):
    WarningKind(_code)
