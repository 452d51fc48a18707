"""A planned run with other values for its parameters, in a small part of a plan's time."""

from collections.abc import Iterator, Mapping

from spbench._inputs.own import check_path_param
from spbench._registry import registry
from spbench._spec import params, windows
from spbench._spec.run_spec import RunSpec


class Variation:
    """For a run of one source. What the names alone decide was checked when it was planned."""

    def __init__(self, spec: RunSpec) -> None:
        self._spec, self._benchmark = spec, spec.entry
        self._application = registry().applications[spec.app]
        self._declared = registry().params_of(spec.entry, spec.input)
        self._generated = self._application.generates(spec.input)
        self._texts: dict[tuple[str, str], str] = {}

    def _text(self, name: str, value: object) -> str:
        declared = self._declared[name]
        text = params.resolve({name: declared}, {name: value}, self._spec.app)[name]
        if declared.type in ("folder", "file") and name in self._application.params:
            return check_path_param(self._spec.app, name, declared, text)
        return text

    def params(self, given: Mapping[str, object]) -> dict[str, str]:
        """`given` has the names that the run was given. Raises UsageError as a plan would."""
        resolved = self._spec.params.copy()
        for name, value in given.items():
            if not isinstance(value, str):
                resolved[name] = self._text(name, value)
            elif (text := self._texts.get((name, value))) is not None:
                resolved[name] = text
            else:
                resolved[name] = self._texts[name, value] = self._text(name, value)
        if self._application.query:
            windows.check_query(self._benchmark, resolved, given, self._generated)
        return resolved

    def notices(self, resolved: Mapping[str, str], workers: int) -> Iterator[str]:
        if self._application.query:
            yield from windows.query_notices(self._benchmark, resolved, self._generated, workers)
