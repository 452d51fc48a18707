"""Which runs the machine disturbed, and the words that mark them."""

import warnings
from collections.abc import Iterable, Sequence

from spbench._analysis.configurations import counted
from spbench._model.columns import Row
from spbench._model.warnings import DISTURBED

# A cause is named if its column reaches this value.
_CAUSES = (
    ("other_cpu_percent", 5, "other programs used up to {:,.0f}% of a core"),
    ("steal_percent", 1, "steal time was up to {:,.0f}%"),
    ("throttled_percent", 1, "a CPU quota throttled up to {:,.0f}% of the time"),
    ("stopped_s", 0.001, "a run was stopped for {:.3g} s"),
)


def count_disturbed(rows: Iterable[Row]) -> int:
    return sum(map(DISTURBED.is_in, rows))


def with_mark(name: str, rows: Sequence[Row]) -> str:
    """The name of some runs, which also says if any of them were disturbed."""
    if not (count := count_disturbed(rows)):
        return name
    return f"{name} ({f'{count} of {len(rows)} runs ' * (len(rows) > 1)}disturbed)"


def warn_of_unmarked(rows: Sequence[Row], export_format: str) -> None:
    """Warns of disturbed runs in an export that has no place to mark them."""
    if count := count_disturbed(exported := counted(rows)):
        warnings.warn(
            f"The machine disturbed {count:,} of the {len(exported):,} runs, which -format "
            f"{export_format} cannot mark. -where warnings=disturbed chooses them.",
            stacklevel=1,
        )


def causes(rows: Sequence[Row]) -> str:
    """What disturbed these runs, as a clause. It is empty if they do not record the cause."""
    disturbed = list(filter(DISTURBED.is_in, rows))
    return ", and ".join(
        words.format(most)
        for column, least, words in _CAUSES
        if (most := max((row.get(column) or 0 for row in disturbed), default=0)) >= least
    )
