"""Text and names in CSV files that a spreadsheet may open or save."""

import re

# A spreadsheet takes such text for a formula, unless an apostrophe comes first.
FORMULA = r"'*\s*[=+\-@]"
_FORMULA = re.compile(FORMULA)


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """Undoes as_text."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def column_key(cell: str) -> str:
    """The form in which names of columns are compared."""
    return "_".join(cell.lstrip("# ").lower().split())
