"""How lines look. A PPI has one colour and one marker, and a dash stands for the other settings."""

import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from spbench._analysis.baselines import is_sequential
from spbench._analysis.configurations import as_words, without_app
from spbench._catalog.built_in import built_in
from spbench._model.columns import Row

Style = dict[str, Any]

MOST_LINES = 12
# Lines of reference, such as a target rate or the ideal speed-up, look like this.
REFERENCE: Style = {"color": "black", "linestyle": "--", "linewidth": 0.9}
# A built-in PPI has its look in the registry. Other PPIs get a colour of Paul Tol's muted set.
_OTHER_COLOURS = ("#882255", "#999933", "#44AA99", "#AA4499", "#117733")
_OTHER_MARKERS = ">Xpd"
# The patterns are short, so that each can be seen beside the marker in a legend.
_DASHES = ("-", ":", (0, (3, 1, 1, 1)), (0, (4, 1.5)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3)))
# Dashes cannot tell more lines than this apart, so a PPI that is alone then gives up its one look.
_MOST_IN_ONE_COLOUR = 4
_MANY_COLOURS = (
    *("#332288", "#EE7733", "#117733", "#CC3311", "#0077BB", "#999933"),
    *("#882255", "#44AA99", "#000000", "#EE3377", "#33BBEE", "#8C6D31"),
)
_FILLS = ("full", "right", "top", "bottom", "left")
_MANY_MARKERS = "os^DvPX<>*pd"


def _looks_of(ppis: Iterable[str | None]) -> dict[str | None, tuple[str, str]]:
    """The colour and marker of each PPI. Those of a user's PPI follow from its name alone."""
    known = {each.ppi: (each.colour, each.marker) for each in built_in().adapters.values()}
    looks: dict[str | None, tuple[str, str]] = {}
    for ppi in sorted(set(ppis), key=ascii):
        # Two names rarely have one look. The later name then takes the next look that is free.
        first = zlib.crc32(ascii(ppi).encode())
        others = [
            (_OTHER_COLOURS[x % len(_OTHER_COLOURS)], _OTHER_MARKERS[x % len(_OTHER_MARKERS)])
            for x in range(first, first + MOST_LINES + 1)
        ]
        free = (each for each in others if each not in looks.values())
        looks[ppi] = known[ppi] if ppi in known else next(free, others[0])
    return looks


def _owner_of_look(settings: Row) -> str | None:
    """Each command that -program gives has a look of its own, as if it were a PPI."""
    is_command = settings["ppi"] == built_in().roles.program_ppi and settings.get("program")
    owner: str | None = settings["program" if is_command else "ppi"]
    return owner


def for_one_point(style: Style) -> Style:
    """A line with one point shows no dash, so the filling of its marker stands for the dash."""
    place = _DASHES.index(style["linestyle"])
    return style | ({"fillstyle": _FILLS[place % len(_FILLS)]} if place else {})


def _variant(settings: Row, differing: Sequence[str]) -> tuple[str, ...]:
    """All but the PPI that tells a line from the others: its pattern, then unusual settings."""
    own = without_app(settings).removeprefix(settings["ppi"] or "").strip("_")
    return own or settings["pattern"] or "", *as_words(settings, differing)


def _in_order(variants: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """A farm and the defaults come first, and 4 before 16, in every figure alike."""

    def key(variant: tuple[str, ...]) -> tuple[object, ...]:
        return variant[0] != "farm", [re.sub(r"\d+", lambda x: x[0].zfill(20), x) for x in variant]

    return sorted(set(variants), key=key)


def styles_of(lines: Sequence[Row], differing: Sequence[str]) -> list[Style]:
    """A style for the settings of each line. `differing` has the columns that tell lines apart."""
    looks = _looks_of(map(_owner_of_look, lines))
    variants = [_variant(each, differing) for each in lines]
    parallel = [not is_sequential(each) for each in lines]
    main = parallel if any(parallel) else [True] * len(lines)
    order = _in_order(x for x, is_main in zip(variants, main, strict=True) if is_main)
    ppis = {each["ppi"] for each, is_main in zip(lines, main, strict=True) if is_main}
    # Beside other PPIs, a sequential line has the dash of the lines with its settings.
    spare = _in_order(x for x, is_main in zip(variants, main, strict=True) if not is_main)
    alike = {variant[1:]: place for place, variant in reversed(list(enumerate(order)))}
    if not all(variant[1:] in alike for variant in spare):
        alike = {variant[1:]: place for place, variant in enumerate(spare)}
    styles = []
    for settings, variant, is_main in zip(lines, variants, main, strict=True):
        place = order.index(variant) if is_main else alike[variant[1:]]
        colour, marker = looks[_owner_of_look(settings)]
        if is_main and len(ppis) == 1 and len(order) > _MOST_IN_ONE_COLOUR:
            colour, marker, place = _MANY_COLOURS[place], _MANY_MARKERS[place], 0
        style: Style = {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.2}
        style["linestyle"] = _DASHES[place % len(_DASHES)]
        styles.append(style | ({"fillstyle": "left"} if place >= len(_DASHES) else {}))
    return styles
