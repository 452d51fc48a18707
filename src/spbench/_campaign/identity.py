"""How a planned run is known again among the stored ones, by this version and by later ones."""

import hashlib
from collections.abc import Callable
from itertools import compress
from operator import attrgetter, ne
from typing import NamedTuple

import msgspec

from spbench._registry import registry
from spbench._spec import params
from spbench._spec.run_spec import RunSpec

# A setting counts only when it is not at its default, so that a new one changes no older hash.
_ASIDE = ("timeout_s", "debug", "test_result", "repetition", "params", "sources")
_FIELDS = [each for each in msgspec.structs.fields(RunSpec) if each.name not in _ASIDE]
_NAMES, _DEFAULTS = [each.name for each in _FIELDS], [each.default for each in _FIELDS]
_values = attrgetter(*_NAMES)

Settings = list[tuple[str, object]]


class Identity(NamedTuple):
    task: str  # its lineage, a dash, and a hash of all its settings
    lineage: str  # a benchmark on one work, with the same files: its runs have one fingerprint
    work: str  # a hash of the application, its input and its own parameters
    settings: Settings  # those that are not at their defaults, as are the next
    params: list[tuple[str, str]]


def lineage_of(task: str) -> str:
    return task.partition("-")[0]


def _hash(value: object) -> str:
    try:
        data = msgspec.msgpack.encode(value)
    except UnicodeError:  # a path that is not UTF-8
        data = ascii(value).encode()
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def settings_of(spec: RunSpec) -> Settings:
    values = _values(spec)
    return list(compress(zip(_NAMES, values, strict=True), map(ne, values, _DEFAULTS)))


def _rate_files(spec: RunSpec) -> tuple[str, ...]:
    if not (spec.freq_pattern or spec.batch_pattern or spec.relative_rate or spec.sources):
        return ()
    return tuple(x for part in spec.sources or (spec,) for x in part.shapes() if x[0] == "/")


class Identifier:
    """For the runs that have this one's benchmark and input."""

    def __init__(self, spec: RunSpec) -> None:
        declared = registry().params_of(spec.entry, (spec.sources or (spec,))[0].input)
        self._usual = params.defaults(declared).items()
        self._own = registry().applications[spec.app].params
        self._benchmark, self._reads = spec.benchmark, (spec.app, spec.input)

    def of(self, spec: RunSpec) -> Identity:
        return self.with_params(spec.params)(spec, settings_of(spec))

    def with_params(self, resolved: dict[str, str]) -> Callable[[RunSpec, Settings], Identity]:
        changed = sorted(resolved.items() - self._usual)
        work = _hash((self._reads, [each for each in changed if each[0] in self._own]))
        lineages: dict[tuple[str, ...], str] = {}

        def identify(spec: RunSpec, settings: Settings) -> Identity:
            if (lineage := lineages.get(files := _rate_files(spec))) is None:
                lineage = lineages[files] = _hash((self._benchmark, work, files))
            task = f"{lineage}-{_hash((settings, changed, *map(settings_of, spec.sources)))}"
            return Identity(task, lineage, work, settings, changed)

        return identify
