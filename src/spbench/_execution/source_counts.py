"""How many sources a classic benchmark starts. Its text gives only a first guess."""

import re
from collections.abc import Callable

from spbench._catalog.registry import benchmark_of
from spbench._model.observer import Observer
from spbench._model.record import Record
from spbench._model.run_spec import RunSpec
from spbench._planning.sources import MAX_SOURCES, has_copied_sources, with_source_count

# csrc/classic/runtime/runtime.cpp writes these messages.
_COUNT = re.compile(r"the benchmark (?:started|has at least) (\d+)\b.* for each of its sources")


class SourceCounts:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._found: dict[tuple[str, int, str], int] = {}

    def run(self, spec: RunSpec, run: Callable[[RunSpec], Record]) -> Record:
        """Makes the run. A wrong count that the user did not give is corrected, and tried again."""
        benchmark = benchmark_of(spec)
        if not (benchmark.is_classic and has_copied_sources(spec, benchmark)):
            return run(spec)
        key, tried = (
            (spec.benchmark, spec.nthreads, repr((spec.params, spec.user_args))),
            set[int](),
        )
        count = self._found.get(key, benchmark.nsources)
        while True:
            tried.add(count)
            record = run(with_source_count(spec, count))
            said = _COUNT.search(record.row["error"] or "")
            if not said or (wanted := int(said[1])) in tried or not 1 <= wanted <= MAX_SOURCES:
                break
            count = wanted
        if len(tried) > 1 and record.row["status"] == "ok":
            self._found[key] = count
            self._observer.notice(
                f"{spec.benchmark} is given {count} sources, as many as it starts."
            )
        return record
