"""The timelines of runs in Chrome's trace event format, which Perfetto opens."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from operator import itemgetter

from spbench._analysis.configurations import group_by
from spbench._model.columns import Row

_LEAST_US = 0.001  # A flow can be tied only to a slice that has a length.


def chrome_trace(runs: Iterable[tuple[str, Sequence[Row]]]) -> bytes:
    """Each run is a process, and is given as its name and the rows of its timeline."""
    ids = count(1)
    events = [
        {"pid": pid} | event
        for pid, (name, calls) in enumerate(runs, 1)
        for event in _events(name, calls, ids)
    ]
    trace = {"displayTimeUnit": "ns", "traceEvents": events}
    return json.dumps(trace, separators=(",", ":")).encode()


def _events(name: str, calls: Sequence[Row], ids: Iterator[int]) -> Iterator[Row]:
    yield {"ph": "M", "name": "process_name", "args": {"name": name}}
    tids = {}
    for tid, (thread, own) in enumerate(threads_of(calls).items(), 1):
        tids[thread] = tid
        title = f"{thread}: {', '.join(list(dict.fromkeys(x['stage'] for x in own))[:6])}"
        yield {"ph": "M", "name": "thread_name", "tid": tid, "args": {"name": title}}
        yield {"ph": "M", "name": "thread_sort_index", "tid": tid, "args": {"sort_index": tid}}
    ordered = sorted(_distinct(calls), key=lambda call: call["start_ms"])
    for call in ordered:
        facts = {key: call.get(key) for key in ("source", "batch", "items", "slowest")}
        yield _at(call, tids) | {
            "ph": "X",
            "cat": "call",
            "name": call["stage"],
            "dur": max(_us(call["end_ms"] - call["start_ms"]), _LEAST_US),
            "args": {key: value for key, value in facts.items() if value is not None},
        }
    of_batches = (call for call in ordered if call["batch"] is not None)
    for path in group_by(of_batches, lambda call: (call["source"], call["batch"])).values():
        yield from _flow(path, tids, next(ids))
    slow = (call for call in calls if call.get("slowest"))
    for path in group_by(slow, lambda call: (call["source"], call["slowest"])).values():
        yield from _slow_span(path, next(ids))


def _distinct(calls: Sequence[Row]) -> list[Row]:
    """A call of a slow batch may be in the stretch as well, and is then given once."""
    key = itemgetter("thread", "stage", "start_ms", "end_ms")
    slow = {key(call): call for call in calls if call.get("slowest")}
    stretch = [
        x | slow.pop(key(x), {}) | {"batch": x["batch"]} for x in calls if not x.get("slowest")
    ]
    return [*stretch, *slow.values()]


def threads_of(calls: Iterable[Row]) -> dict[str, list[Row]]:
    """The calls of each thread. The threads are in the order of the stages that they run."""
    ordered = sorted(calls, key=lambda call: call["start_ms"])
    places = {stage: x for x, stage in enumerate(dict.fromkeys(x["stage"] for x in ordered))}
    places["Source"], places["Sink"] = -1, len(places)

    def place(thread: tuple[str, list[Row]]) -> tuple[int, int, str]:
        name, own = thread
        return min(places[call["stage"]] for call in own), len(name), name

    return dict(sorted(group_by(ordered, lambda call: call["thread"]).items(), key=place))


def _us(ms: float) -> float:
    return round(1000 * ms, 3)


def _at(call: Row, tids: dict[str, int]) -> Row:
    return {"tid": tids[call["thread"]], "ts": _us(call["start_ms"])}


def _flow(path: Sequence[Row], tids: dict[str, int], flow_id: int) -> Iterator[Row]:
    """Arrows from each call of one batch to the next."""
    phases = ["s", *["t"] * (len(path) - 2), "f"] if len(path) > 1 else []
    for phase, call in zip(phases, path, strict=False):
        flow = {"ph": phase, "cat": "batch", "name": "batch", "id": flow_id, "bp": "e"}
        yield _at(call, tids) | flow


def _slow_span(path: Sequence[Row], span_id: int) -> Iterator[Row]:
    """The time from the arrival of a slow batch's first item to the end of its last call."""
    last = path[-1]
    span = {"cat": "slowest", "name": "Slowest batches", "id": span_id, "tid": 0}
    facts = {"rank": last["slowest"], "batch": last["batch"], "time_ms": last["time_ms"]}
    yield span | {"ph": "b", "ts": max(_us(last["end_ms"] - last["time_ms"]), 0), "args": facts}
    yield span | {"ph": "e", "ts": _us(last["end_ms"])}
