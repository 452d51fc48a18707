"""All that can be said about one setting of a run. run_spec.py declares the settings."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, get_args, get_origin

from spbench._model.flags import Flag

_REQUIRED = object()


@dataclass(frozen=True, eq=False)
class Setting(Flag):
    """A field of RunSpec. It has a flag if it has spellings, and the planner fills it otherwise.

    Unless `pooled` is set, a setting has a column, and runs that differ in it are never pooled.
    """

    spellings: str = ""
    metavar: str | None = None
    help: str = ""  # In this text, {} stands for the default.
    pooled: str = ""  # This says why runs that differ only in the setting may be pooled.
    column: str | None = ""  # The column is named as the field unless this names another, or None.
    to_cell: Callable[[Any], object] | None = None  # It turns the value into the column's value.
    kind: str = ""  # The column's kind follows from the field's type unless this gives it.
    # A column is empty at the default, so that runs stored before it existed match later ones.
    stores_default: bool = False
    in_task_id: bool = True  # A campaign makes a run again when the setting has changed.
    flow: bool = False  # A benchmark that takes one value of the setting takes every value.
    per_source: bool = False  # Each of several sources may have its own value.
    # `declared_in` fills these from the field.
    name: str = ""
    default: object = None
    types: tuple[object, ...] = ()

    def cell(self, value: object) -> object:
        """What the setting's column holds for that value."""
        if self.to_cell:
            return self.to_cell(value)
        if value is None or (value == self.default and not self.stores_default):
            return None
        if isinstance(value, tuple | list):
            return shlex.join(value) or None
        return value if isinstance(value, int | float) else str(value)


def declared_in(spec: Any) -> dict[str, Setting]:  # noqa: ANN401
    """The settings of a NamedTuple whose every field is annotated with a Setting."""
    settings = {}
    for name, annotation in spec.__annotations__.items():
        if get_origin(annotation) is not Annotated:
            raise TypeError(f"{name} must be annotated with a Setting.")
        kind, setting = get_args(annotation)
        if setting.column is None and not setting.pooled:
            raise TypeError(f"{name} needs a column, or else a reason why it may be pooled.")
        default = spec._field_defaults.get(name, _REQUIRED)
        settings[name] = replace(
            setting,
            name=name,
            default=default,
            types=(kind, *get_args(kind)),
            column=name if setting.column == "" else setting.column,
            help=setting.help.replace("{}", str(default)),
        )
    return settings
