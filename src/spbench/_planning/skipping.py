"""Which of the selected benchmarks are skipped, and what the user is told about them."""

from collections.abc import Sequence

from spbench._catalog.registry import registry
from spbench._model.registry import Benchmark
from spbench._util.errors import UsageError


def fault_notices(benchmark: Sequence[str]) -> list[str]:
    """A notice for each of the user's files that is faulty, unless each benchmark was named."""
    if benchmark and all(name in registry().by_name for name in benchmark):
        return []
    return [f"Skipping {name}: {fault}" for name, fault in registry().faults.items()]


def keep_usable(
    chosen: dict[Benchmark, bool], refusals: dict[Benchmark, str]
) -> tuple[list[Benchmark], list[str]]:
    """The benchmarks that were not refused, and a notice for each reason to skip the others.

    Raises UsageError if a benchmark that the user named was refused, or if all were.
    """
    skipped: dict[str, list[str]] = {}
    for benchmark, reason in refusals.items():
        if chosen[benchmark]:
            raise UsageError(reason)
        skipped.setdefault(reason, []).append(benchmark.name)
    usable = [each for each in chosen if each not in refusals]
    if not usable:
        raise UsageError("\n".join(skipped))
    notices = []
    for reason, names in skipped.items():
        more = f" and {len(names) - 2} more" if len(names) > 3 else ""
        notices.append(f"Skipping {', '.join(names[:2] if more else names)}{more}: {reason}")
    return usable, notices
