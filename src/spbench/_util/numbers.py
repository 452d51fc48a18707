"""Numbers as text, for people to read."""

import math


def show(value: float) -> str:
    """A number as a person would type it, with nothing lost."""
    return str(int(value)) if value == int(value) and abs(value) < 1e16 else repr(float(value))


def figure(value: float | None) -> str:
    """At least three significant digits, and never an exponent. A dash stands for no value."""
    if value is None:
        return "-"
    if isinstance(value, int) or value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}"
