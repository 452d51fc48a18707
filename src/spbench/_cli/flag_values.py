"""The values that a shell offers for a flag."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from click.shell_completion import CompletionItem

from spbench._catalog.registry import registry
from spbench._catalog.selection import select
from spbench._model import flags
from spbench._model.columns import CONFIGURATION, METRICS, RELATIVE, RUN_COLUMNS
from spbench._model.flags import Flag
from spbench._model.registry import Benchmark
from spbench._model.run_spec import SETTINGS
from spbench._planning.plot_options import EXPORT_FORMATS, KINDS
from spbench._util import values
from spbench._util.errors import SpbenchError

_Typed = Mapping[str, Any]  # These are the flags that the line has so far, still as text.
_TAKE_PATHS = ("PATH", "FILE", "DIR")
_COMMA_LISTS = ("benchmark", "app", "ppi", "metric", "ignore", "panels", "wait")


def _chosen(typed: _Typed) -> list[Benchmark]:
    given = {flag.key: typed.get(flag.key) or None for flag in flags.SELECTION}
    return list(select(**flags.parse_values(given, flags.SELECTION)))


def _listed(attribute: str, typed: _Typed) -> list[str]:
    """The names of one kind that the line's other choices of benchmarks still allow."""
    own = "benchmark" if attribute == "name" else attribute
    return [getattr(each, attribute) for each in _chosen({**typed, own: None})]


def _params(typed: _Typed) -> Iterable[str]:
    for each in _chosen(typed):
        yield from (f"{name}=" for name in (*each.application.params, *each.adapter.params))


def _param_values(name: str, typed: _Typed) -> Iterable[str]:
    for each in _chosen(typed):
        if declared := (each.application.params | each.adapter.params).get(name):
            choices = ("true", "false") if declared.type == "flag" else declared.choices
            yield from (f"{name}={value}" for value in choices)


def _inputs(typed: _Typed) -> Iterable[str]:
    return (name for each in _chosen(typed) for name in each.application.inputs)


def _settings(_: _Typed) -> Iterable[str]:
    return (*CONFIGURATION, "label", "machine_id")


_BY_KEY: dict[str, Callable[[_Typed], Iterable[str]]] = {
    "benchmark": partial(_listed, "name"),
    "app": partial(_listed, "app"),
    "ppi": partial(_listed, "ppi"),
    **dict.fromkeys(("baseline", "from_"), lambda _: registry().by_name),
    **dict.fromkeys(("param", "candidate_param"), _params),
    **dict.fromkeys(("x", "y", "panels", "ignore"), _settings),
    "input": _inputs,
    "metric": lambda _: (*METRICS, *RELATIVE, "p99"),
    "where": lambda _: (f"{name}=" for name in RUN_COLUMNS),
    "kind": lambda _: KINDS,
    "format": lambda _: EXPORT_FORMATS,
}


def _choices(flag: Flag, typed: _Typed, incomplete: str) -> Iterable[str]:
    parse = SETTINGS.get(flag.key, flag).parse  # The flag's own parser may wrap its setting's.
    if isinstance(parse, partial) and parse.func is values.choice:
        return tuple(parse.keywords["choices"])
    if _BY_KEY.get(flag.key) is _params and "=" in incomplete:
        return _param_values(incomplete.partition("=")[0], typed)
    return _BY_KEY.get(flag.key, lambda _: ())(typed)


def completions(flag: Flag, typed: _Typed, incomplete: str) -> list[CompletionItem]:
    before, comma, last = (
        incomplete.rpartition(",") if flag.key in _COMMA_LISTS else ("", "", incomplete)
    )
    found: list[str] = []
    with suppress(SpbenchError):  # A mistake earlier on the line is reported when it is run.
        found = [x for x in dict.fromkeys(_choices(flag, typed, last)) if x.startswith(last)]
    if not found and any(word in (flag.metavar or "") for word in _TAKE_PATHS):
        return [CompletionItem(incomplete, "file")]
    return [CompletionItem(before + comma + each) for each in found]
