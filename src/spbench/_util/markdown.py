"""Text that stays text in GitHub's Markdown."""

import re
from collections.abc import Iterable, Sequence

# An underscore within a word, as in a benchmark's name, means nothing.
_SPECIAL = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])")
# A zero-width space after @ keeps GitHub from notifying a user of that name.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "@&#8203;"})


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split())).translate(_ENTITIES)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    """The cells are Markdown already. Those after the first `text_columns` are aligned right."""
    rule = [":--" if place < text_columns else "--:" for place in range(len(headers))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headers, rule, *rows))
