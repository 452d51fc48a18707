"""The flags of `explain`, beyond those of `exec`."""

from spbench._model.flags import Flag
from spbench._util import values

_MOST_CORES = 1_000_000


def _core_counts(value: object) -> tuple[int, ...]:
    counts = [values.integer(each, 1, _MOST_CORES) for each in values.parts(value)]
    return tuple(dict.fromkeys(counts))


TIMELINE = Flag(
    "timeline",
    "FILE.json",
    "Write a Chrome trace of threads, calls and batches, for Perfetto.",
    values.path,
)
CORES = Flag("cores", "N,...", "Give the bound for these core counts [8,16,32,64].", _core_counts)
STORED = Flag("stored", None, "Explain the stored runs that -bench and the like choose.")
