"""Says what stands in the way of a goal that no configuration met."""

from collections.abc import Mapping, Sequence

from spbench._experiments.probing import BOUNDS
from spbench._experiments.tune.reading import FAILED, Reading
from spbench._experiments.tune.tasks import Task
from spbench._model.columns import Row
from spbench._planning.command_line import flag_words
from spbench._util.numbers import figure

_PARTS = {
    "fill": "waiting for a batch to fill",
    "service": "time in the stages themselves, which more threads do not shorten",
    "backlog": "waiting for the source to read",
    "wait": "waiting in queues",
    "reorder": "waiting for earlier batches",
}


def obstacle_of(
    task: Task, nearest: Reading, row: Row, bounds_ms: Mapping[str, float], tried: Sequence[Reading]
) -> str:
    """`row` is that of the run that came nearest, and `tried` has all that the search knows."""
    flags = " ".join(flag_words(nearest.point.options()))
    with_flags = f", with {flags}," if flags else ""
    if nearest.limit == FAILED or not nearest.limit or not task.demand:
        return f"a run{with_flags} ended as {row['status']}: {str(row['error']).rstrip('.')}."
    start = f"no setting that was tried meets the goal. The nearest{with_flags}"
    if any(not each.limit for each in tried):
        start = f"settings that met the goal in a probe missed it again and again. One{with_flags}"
    if nearest.limit == "backlog":
        sentences = [f"{start} fell behind the arrivals, at {figure(row['throughput'])} items/s."]
    else:
        bound_ms, measured_ms = bounds_ms[nearest.limit], row[BOUNDS[nearest.limit][1]]
        what = "a p99" if nearest.limit == "p99" else "an output delay"
        sentences = [f"{start} had {what} of {figure(measured_ms)} ms, against {bound_ms:g} ms."]
        if part := _PARTS.get(nearest.slowest_part or ""):
            sentences.append(f"The largest part of its mean response time is {part}.")
    if nearest.limit == "backlog" or nearest.cause != "arrivals":
        sentences.append(nearest.summary)
    most = max(task.space.nthreads, default=None)
    if nearest.cause == "workers" and most and nearest.point.nthreads == most:
        sentences.append(f"The range of -nthreads ends at {most}.")
    return " ".join(filter(None, sentences))
