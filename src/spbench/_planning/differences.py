"""The settings in which the runs of one command differ, to tell those runs apart."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from spbench._model.columns import Row
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._planning.rows import setting_columns
from spbench._util.numbers import show

# A run's name has these already, or they are not chosen by the user.
_LEFT_OUT = ("app", "ppi", "pattern", "nthreads", "repetition", "unpaced_rate", "source")
_NAMING = ("benchmark", "input")
# Each of these often follows from other settings, and is named only if those do not suffice.
_LAST_RESORTS = ("batch_cap", "sources", "label")
_PARAM = "param "


def settings_of(row: Row, spec: Mapping[str, Any] | None = None) -> Row:
    """A run's settings by name. With its stored `spec`, each parameter is a setting of its own."""
    found: Row = {}
    for name, setting in SETTINGS.items():
        if name == "params" and spec:
            found |= {_PARAM + key: value for key, value in spec["params"].items()}
        elif name == "program_folder":
            continue  # It is a temporary copy of a commit, which says nothing to the user.
        elif spec and (setting.column is None or setting.to_cell is bool):
            found[name] = spec.get(name)
        elif setting.column and name not in _LEFT_OUT:
            usual = setting.default if isinstance(setting.default, int | float) else None
            value = row.get(setting.column)
            found[setting.column] = usual if value is None and not row.get("sources") else value
    if found.pop("relative_rate"):
        rate = "freq_pattern" if "," in row["relative_rate"] else "frequency"
        found[rate] = row["relative_rate"]
    return found


def planned_settings(spec: RunSpec) -> Row:
    return settings_of(setting_columns(spec), spec._asdict())


def differing(runs: Sequence[Row]) -> list[str]:
    """The settings that take several values among the runs of one benchmark on one input.

    Defaults that differ only between benchmarks, as that of the queue does, are no difference.
    """

    def kinds(names: Iterable[str]) -> int:
        keys = (*_NAMING, *names)
        return len({tuple(map(run.get, keys)) for run in runs})

    every = dict.fromkeys(name for run in runs for name in run)
    alike = kinds(())
    found = [name for name in every if name not in _LAST_RESORTS and kinds([name]) > alike]
    for name in _LAST_RESORTS:
        if kinds([*found, name]) > kinds(found):
            found.append(name)
    return found


def heading(name: str) -> str:
    return name.removeprefix(_PARAM)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "-" if value is None else show(value) if isinstance(value, float) else str(value)


def describe(settings: Row, names: Iterable[str]) -> str:
    """Words such as `batch_size=4 queue=16`, for those of the settings that the run has."""
    had = (name for name in names if settings.get(name) is not None)
    return " ".join(f"{heading(name)}={as_text(settings[name])}" for name in had)


def describe_each(specs: Sequence[RunSpec], without: Collection[str] = ()) -> list[str]:
    """For each planned run, what sets it apart from the others of its benchmark and input."""
    runs = list(map(planned_settings, specs))
    names = [name for name in differing(runs) if name not in without]
    return [describe(each, names) for each in runs]
