"""Users' text as a figure can show it: within a width, and in the glyphs that the font has."""

import textwrap
import warnings
from functools import lru_cache
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}  # Text with these stays text.
SMALL = 0.875  # Legends and labels within the axes have this share of the font's size.
_MOST_LINES = 3
_MOST_CHARACTERS = 600


def small_pt() -> float:
    return SMALL * float(rcParams["font.size"])


@lru_cache(4096)
def _width_in(text: str, font: FontProperties) -> float:
    # Hinting makes drawn text a few percent wider than its outlines.
    return 1.04 * text_to_path.get_text_width_height_descent(text, font, False)[0] / 72


def width_in(text: str, size_pt: float) -> float:
    font = FontProperties(size=size_pt)
    return max(_width_in(line, font) for line in text.split("\n"))


class Lettering:
    """Make one for each figure, after its style is in force."""

    def __init__(self) -> None:
        files = (font_manager.findfont(FontProperties(family=[x])) for x in rcParams["font.family"])
        self._fonts = [font_manager.get_font(each) for each in files]
        self._missing: dict[str, None] = {}

    def _glyph(self, character: str) -> str:
        if character.isspace():
            return " "
        if not character.isprintable():  # This includes a path's bytes that are not UTF-8.
            return ascii(character)[1:-1]
        if any(font.get_char_index(ord(character)) for font in self._fonts):
            return character
        self._missing[character] = None
        return f"<U+{ord(character):04X}>"

    def fit(self, text: str, most_in: float, size_pt: float, lines: int = _MOST_LINES) -> str:
        """The text in lines of at most that width. Of too long a text, the middle is left out."""
        if len(text) > _MOST_CHARACTERS:
            text = f"{text[: _MOST_CHARACTERS // 2]}…{text[-_MOST_CHARACTERS // 2 :]}"
        if not (text.isascii() and text.isprintable()):
            text = "".join(map(self._glyph, text))
        if (whole_in := width_in(text, size_pt)) <= most_in:
            return text
        length = max(int(len(text) * most_in / whole_in) + 1, 4)
        while True:
            wrapped = textwrap.wrap(text, length, break_on_hyphens=False)
            if len(wrapped) > lines:
                wrapped = [*wrapped[: lines - 1], f"…{text[1 - length :]}"]
            if length == 4 or width_in("\n".join(wrapped), size_pt) <= most_in:
                return "\n".join(wrapped)
            length = max(length - 1 - length // 30, 4)

    def warn_of_missing(self) -> None:
        if self._missing:
            warnings.warn(
                f"The font {self._fonts[0].family_name} lacks {''.join(self._missing)[:40]}, so "
                "the figure has code points in their place. Choose a font that has them with "
                "-style, or other words with -names and -title.",
                stacklevel=1,
            )
