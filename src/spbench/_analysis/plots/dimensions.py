"""A setting or a parameter by which runs are laid out: over panels, or along a heat map's side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from spbench._analysis.configurations import setting_of
from spbench._analysis.swept_defaults import StoredDefaults
from spbench._analysis.workloads import params_in, params_text
from spbench._model.columns import IDENTITY, Row
from spbench._model.run_spec import SETTINGS
from spbench._util.errors import UsageError, suggest
from spbench._util.numbers import show

_BY_FLAG = {x.key: x.column for x in SETTINGS.values() if x.spellings and x.column in IDENTITY}
_DEFAULTS = {x.column: x.default for x in SETTINGS.values() if isinstance(x.default, int | float)}


@dataclass(frozen=True)
class Dimension:
    name: str
    is_param: bool = False
    _defaults: StoredDefaults = field(default_factory=StoredDefaults, compare=False, repr=False)

    def value(self, row: Row) -> object:
        if self.is_param:
            given = params_in(row).get(self.name)
            return given or self._defaults.of(row).get(self.name, "default")
        if self.name in ("frequency", "freq_pattern") and row["relative_rate"]:
            return row["relative_rate"]
        found = setting_of(row, self.name)
        return _DEFAULTS.get(self.name) if found is None else found

    def without(self, row: Row) -> Row:
        """The row as it would be without this parameter."""
        if not self.is_param:
            return row
        others = {name: x for name, x in params_in(row).items() if name != self.name}
        return row | {"params": params_text(others)}


def param_names(rows: Sequence[Row]) -> list[str]:
    distinct = {row["params"]: row for row in rows}.values()
    return list(dict.fromkeys(name for row in distinct for name in params_in(row)))


def dimension(name: str, flag: str, rows: Sequence[Row]) -> Dimension:
    """Raises UsageError if the name is neither a setting nor a parameter that the runs set."""
    params = param_names(rows)
    if name.removeprefix("param.") in params:
        return Dimension(name.removeprefix("param."), is_param=True)
    key = {"bench": "benchmark"}.get(name, name.replace("-", "_"))
    if (column := _BY_FLAG.get(key, key)) not in IDENTITY:
        hint = suggest(name, [*IDENTITY, *params])
        raise UsageError(f"{flag} {name}: that is no setting or parameter of these runs. {hint}")
    return Dimension(column)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "none" if value is None else show(value) if isinstance(value, float) else str(value)


def sort_key(value: object) -> tuple[int, float, str]:
    """Numbers come first, by their size, also those that are written as text or in percent."""
    try:
        return 0, float(str(value).removesuffix("%")), ""
    except ValueError:
        return 1 + (value is None), 0, str(value)
