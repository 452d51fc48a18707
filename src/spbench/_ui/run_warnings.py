"""The warnings of a command's runs, as one line for each kind."""

from collections.abc import Callable, Iterable, Sequence

from spbench._model.columns import Row
from spbench._model.warnings import RunWarning

_MOST_NAMES = 4


class RunWarnings:
    def __init__(self, warned: Iterable[tuple[Row, RunWarning]]) -> None:
        self._by_code: dict[str, list[tuple[Row, RunWarning]]] = {}
        for row, warning in sorted(warned, key=lambda each: each[1].code):
            self._by_code.setdefault(warning.code, []).append((row, warning))

    def numbers(self, rows: Sequence[Row]) -> str:
        """What a table shows beside these runs: the numbers of their warnings' lines."""
        codes = {code for row in rows for code in (row["warnings"] or "").split()}
        return " ".join(f"[{n}]" for n, code in enumerate(self._by_code, 1) if code in codes)

    def lines(self, name_of: Callable[[Row], str], *, numbered: bool) -> list[str]:
        """If a table has the lines' numbers beside its rows, a line need not name every row."""
        lines = []
        for number, (code, warned) in enumerate(self._by_code.items(), 1):
            names = list(dict.fromkeys(name_of(row) for row, _ in warned))
            first = warned[0][0]
            # Each of one run's sources may have its own message.
            message = " ".join(dict.fromkeys(x.message for row, x in warned if row is first))
            who = "; ".join(names)
            if numbered and len(names) > 2:
                who = f"the {len(names):,} configurations marked [{number}]"
            elif len(names) > _MOST_NAMES:
                who = "; ".join(names[:_MOST_NAMES])
                who += f"; and {len(names) - _MOST_NAMES:,} more (-where warnings={code})"
            if len(names) > 1 and any(each.message not in message for _, each in warned):
                who += ". For the first" if who.startswith(names[0]) else f". For {names[0]}"
            lines.append(f"Warning: {f'[{number}] ' * numbered}{who}: {message} [{code}]")
        return lines
