"""The flags of `explain` that are no settings of a run. `exec` takes -timeline too."""

from collections.abc import Mapping

from spbench._model.flags import Flag, Options, parse_values
from spbench._planning.options import parse_options
from spbench._util import values

_MOST_CORES = 1_000_000


def _core_counts(value: object) -> tuple[int, ...]:
    counts = [values.integer(each, 1, _MOST_CORES) for each in values.parts(value)]
    return tuple(dict.fromkeys(counts))


TIMELINE = Flag(
    "timeline",
    "FILE.json",
    "Time the stages, and write each thread's calls to this file, which Perfetto opens.",
    values.path,
)
CORES = Flag(
    "cores",
    "N,...",
    "Give the highest possible throughput for these numbers of cores [8,16,32,64].",
    _core_counts,
)
STORED = Flag(
    "stored", None, "Make no new runs. -bench, -app and -ppi then choose among the stored runs."
)


def parse_with_timeline(given: Mapping[str, object]) -> tuple[Options, str | None]:
    """The options of `exec`, and the file of -timeline, which needs the stages to be timed."""
    rest = dict(given)
    path = parse_values({TIMELINE.key: rest.pop(TIMELINE.key, None)}, [TIMELINE]).get(TIMELINE.key)
    return parse_options(rest) | ({"latency_monitor": True} if path else {}), path
