"""The colour of each stage, which is the same in a breakdown and in a timeline."""

from collections.abc import Iterable

# These are Paul Tol's bright and vibrant sets, without their greys.
_OPERATOR_COLOURS = (
    *("#4477AA", "#EE6677", "#228833", "#CCBB44", "#66CCEE", "#AA3377"),
    *("#EE7733", "#009988", "#CC3311", "#332288"),
)
_ENDS = {"Source": "#333333", "Sink": "#8C6D31"}


def stage_colours(stages: Iterable[str]) -> dict[str, str]:
    """`stages` are in the order of the pipeline, and may repeat."""
    operators = [each for each in dict.fromkeys(stages) if each not in _ENDS]
    count = len(_OPERATOR_COLOURS)
    return _ENDS | {name: _OPERATOR_COLOURS[place % count] for place, name in enumerate(operators)}
