"""What makes the figures of a good run easy to misread. docs/measurement.md has the codes."""

from collections.abc import Iterator

from spbench._results.record import RunWarning
from spbench._run.protocol import Summary
from spbench._spec.run_spec import RunSpec

OVERRIDDEN = "flag_overridden"
_ITEMS_FOR_PERCENTILE = {"p50": 2, "p90": 10, "p99": 100, "p99.9": 1000}


def find_warnings(
    spec: RunSpec, summary: Summary, cores: int, quota: float | None
) -> list[RunWarning]:
    """Of several sources, it leaves out what each has by itself."""
    return [
        *(RunWarning(code, message) for code, message in summary["warnings"]),
        *([] if spec.sources else [*_rate(spec, summary), *_batches(spec, summary)]),
        *_threads(spec, summary, cores, quota),
        *(
            _percentiles(summary["items"], "items")
            if summary["results"] is None
            else _windows(summary)
        ),
    ]


def of_overridden(asked: RunSpec, started: RunSpec) -> list[RunWarning]:
    flags = {
        "-frequency": "frequency",
        "-freq-pattern": "freq_pattern",
        "-batch-size": "batch_size",
        "-batch-interval": "batch_interval_s",
        "-batch-pattern": "batch_pattern",
    }
    given = asked.chosen()
    lost = [
        flag
        for flag, key in flags.items()
        if given.get(key) and given[key] != getattr(started, key)
    ]
    message = (
        f"The benchmark's own code replaced {' and '.join(lost)} before the first item. The run's "
        "row has what it set."
    )
    return [RunWarning(OVERRIDDEN, message)] if lost else []


def _rate(spec: RunSpec, summary: Summary) -> Iterator[RunWarning]:
    if summary["steered"]:
        yield RunWarning(
            "settings_changed_live",
            "The benchmark's own code set the rate or the batching during the run. The run's row "
            "has them as they were at the first item, and its trace has what followed.",
        )
    if cause := _why_not_sustained(spec, summary):
        yield RunWarning(
            "rate_not_sustained",
            f"The offered rate was not sustained: {cause}. Lower the rate, or add threads.",
        )
    if summary["backlog_end"] > 0:
        yield RunWarning(
            "response_lower_bound",
            f"The run ended with a backlog of {summary['backlog_end']:,}, due and still unread, so "
            "the response times are only a lower bound.",
        )


def _why_not_sustained(spec: RunSpec, summary: Summary) -> str | None:
    """The margins let a stall of the machine, or a burst of a Poisson process, pass."""
    if not summary["paced"] and spec.arrival != "closed":
        return None
    span_s = summary["last_due_s"]
    if summary["closed_slip_s"] > 0.01 + 0.05 * (span_s - spec.warmup_s):
        return f"closed arrivals lost {summary['closed_slip_s']:.3g} s to a busy pipeline"
    gap_s = span_s / max(summary["items"] + summary["warmup_items"] - 1, 1)
    burst_s = gap_s * (8 if spec.arrival == "poisson" else 1)
    at_end_s, at_worst_s = max(0.02 + 0.01 * span_s, burst_s), max(0.1 + 0.02 * span_s, 4 * burst_s)
    hidden = "Latency leaves that wait out, and response time includes it"
    if summary["lag_end_s"] > at_end_s:
        return f"the source ended {summary['lag_end_s']:.3g} s behind the arrivals. {hidden}"
    if summary["lag_max_s"] > at_worst_s:
        return f"for a time, the source was {summary['lag_max_s']:.3g} s behind. {hidden}"

    # Queues let the source keep up while items pile up behind it. A slow item looks the same by
    # its time alone, so there must also be more batches under way than the threads can hold.
    places = summary["nthreads"] * summary["operators"] + 2
    service_s = summary["shortest_transit_s"]
    ended_s = max(span_s, spec.duration_s or 0) if spec.batch_size != 1 else span_s
    late_s = summary["last_sink_s"] - ended_s - service_s
    crowded = summary["in_flight_at_end"] > (1 if late_s > max(span_s / 4, service_s) else places)
    if crowded and late_s > at_end_s:
        return f"items piled up in the queues, and the last one waited {late_s:.3g} s there"
    waited_s = summary["longest_transit_s"] - service_s - (spec.batch_interval_s or 0)
    batch_gap_s = gap_s * summary["largest_batch"]
    if waited_s > max(at_worst_s, 4 * places * batch_gap_s):
        return f"for a time, items piled up in the queues, and waited {waited_s:.3g} s there"
    return None


def _batches(spec: RunSpec, summary: Summary) -> Iterator[RunWarning]:
    if spec.batch_size is None and summary["largest_batch"] == spec.batch_cap:
        yield RunWarning(
            "batch_cap_reached",
            f"Batches were closed by {spec.app}'s cap of {spec.batch_cap:,} items, and not by the "
            "interval. Add -batch-size to choose that limit yourself.",
        )


def _threads(
    spec: RunSpec, summary: Summary, cores: int, quota: float | None
) -> Iterator[RunWarning]:
    threads = summary["threads_seen"]
    if threads > cores:
        yield RunWarning(
            "oversubscribed",
            f"More threads than cores: {threads} threads ran on {cores}, so times include waiting "
            "for a core.",
        )
        if spec.wait == "spin":
            yield RunWarning(
                "spin_oversubscribed",
                "Spinning threads took cores from working ones, which can be thousands of times "
                "slower. Use -wait block, or fewer threads.",
            )
    if quota is not None and min(threads, cores) > quota:
        yield RunWarning(
            "cpu_quota_exceeded",
            f"{threads} threads ran under a CPU quota of {quota:g} cores, so the kernel may have "
            "paused them all at times.",
        )
    # A blocked producer wakes on a 200 us timeout, so a queue passes its length once in that time.
    if spec.ppi == "ff" and spec.wait == "block" and spec.queue and summary["results"] is None:
        ceiling = spec.queue / 200e-6
        behind = not summary["paced"] or summary["backlog_max"] > spec.queue
        if behind and summary["batches"] > 0.25 * ceiling * summary["elapsed_s"]:
            yield RunWarning(
                "ff_wakeup_limited",
                f"In blocking mode, a FastFlow queue of {spec.queue} carries fewer than "
                f"{ceiling:,.0f} batches/s, which may be what was measured. Raise -queue or "
                "-batch-size.",
            )


def _windows(summary: Summary) -> Iterator[RunWarning]:
    if late := summary["late_records"]:
        yield RunWarning(
            "late_records",
            f"Records that came too late were dropped: {late:,}. -param lateness keeps them.",
        )
    if latency := summary["latency"]:
        yield from _percentiles(latency["count"], "results")
    else:
        yield RunWarning(
            "no_window_closed",
            "No window closed before the stream's end, so there is no latency. Raise -items, or "
            "shorten the window.",
        )


def _percentiles(count: int, what: str) -> Iterator[RunWarning]:
    short = {name: least for name, least in _ITEMS_FOR_PERCENTILE.items() if count < least}
    if short:
        yield RunWarning(
            "too_few_items",
            f"Too few {what} for a percentile: with {count}, {', '.join(short)} "
            f"{'are' if len(short) > 1 else 'is'} just the maximum. p99 needs 100 {what}, and "
            "p99.9 needs 1,000: raise -items.",
        )
