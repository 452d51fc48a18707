"""The keyword options that several public functions share, with their types.

Type checkers and editors read the TypedDicts. `with_keywords` puts the same names into a function's
signature, which is what `help` and Jupyter read. A test holds them to the commands' flags.
"""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, TypedDict, TypeVar

_F = TypeVar("_F", bound=Callable[..., object])
_T = TypeVar("_T")

# A list makes a run for each of its values, and None in it is the default.
Swept: TypeAlias = _T | Sequence[_T | None] | None
Names: TypeAlias = str | Sequence[str] | None
PathText: TypeAlias = str | os.PathLike[str]
Pattern: TypeAlias = str | Sequence[str | float]  # Such as "wave,10,5,20" or ("wave", 10, 5, 20).


class OutputOptions(TypedDict, total=False):
    results: PathText | None
    quiet: bool


class ListingOptions(OutputOptions, total=False):
    print: bool
    json: bool


class ArrivalOptions(TypedDict, total=False):
    freq_pattern: Swept[Pattern]
    rate_column: str | None
    arrival: Swept[str]
    seed: Swept[int]
    items: Swept[float | str]
    duration: Swept[float | str]


class SettingOptions(ArrivalOptions, total=False):
    """The settings of a run, but for its benchmark and its rate."""

    app: Names
    ppi: Names
    input: Swept[PathText | Sequence[PathText]]
    nthreads: int | str | Sequence[int] | None
    workers: Swept[str | Mapping[str, int]]
    param: Swept[Mapping[str, object] | str]
    warmup: Swept[float | str]
    batch_size: Swept[int | str]
    batch_interval: Swept[float | str]
    batch_pattern: Swept[Pattern]
    queue: Swept[int | str]
    wait: Swept[str]
    pin: Swept[bool]
    pin_cpus: Swept[str | Sequence[int]]
    in_memory: Swept[bool]
    decompress: Swept[bool]
    output: Swept[PathText]
    test_result: Swept[bool]
    latency_monitor: Swept[bool]
    monitor: Swept[float | str]
    sample: Swept[int]
    counters: Swept[bool]
    profile: Swept[bool]
    timeout: Swept[float | str]
    label: Swept[str]
    executor: Swept[str | Sequence[str]]
    user_arg: Swept[str | Sequence[str]]
    source: Swept[str | Mapping[str, object] | Sequence[str | Mapping[str, object]]]
    debug: Swept[bool]
    program: Swept[str | Sequence[str]]
    transport: Swept[str]
    match: Swept[str]
    match_window: Swept[int]
    ready: Swept[str]
    listen: Swept[str | int]
    connect: Swept[str]
    brokers: Swept[str]
    topics: Swept[str]
    kafka_config: Swept[PathText]
    startup_timeout: Swept[float | str]
    idle_timeout: Swept[float | str]
    repeat: int | None
    redo_disturbed: int | None


class SearchOptions(SettingOptions, ListingOptions, total=False):
    pass


class RateOptions(TypedDict, total=False):
    frequency: Swept[float | str]


class RunOptions(SearchOptions, RateOptions, total=False):
    timeline: PathText | None


class ExplainOptions(SearchOptions, RateOptions, total=False):
    bench: Names
    stored: bool


class HistoryOptions(SettingOptions, RateOptions, OutputOptions, total=False):
    bench: Names


class CompareOptions(HistoryOptions, total=False):
    candidate_param: Mapping[str, object] | Names


class CampaignOptions(ListingOptions, total=False):
    cluster: PathText | None
    short: bool
    changed: str
    redo_disturbed: int | None


def with_keywords(options: type) -> Callable[[_F], _F]:
    """Lists the options in the signature of a function that takes them as `**options`.

    That parameter stays, since a flag's other spellings are accepted too.
    """

    def decorate(function: _F) -> _F:
        signature = inspect.signature(function)
        *named, others = signature.parameters.values()
        added = [
            inspect.Parameter(
                name, others.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=kind
            )
            for name, kind in options.__annotations__.items()
        ]
        parameters = [*named, *added, others.replace(annotation="object")]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return decorate


_DEFAULTS = {"quiet": True, "changed": "stop"} | dict.fromkeys(
    ("print", "json", "short", "stored"), False
)
