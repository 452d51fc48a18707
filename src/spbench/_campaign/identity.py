"""How a planned run is known again among the stored ones, by this version and by later ones."""

import hashlib
from operator import attrgetter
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


class Identity(NamedTuple):
    task: str  # its lineage, a dash, and a hash of all its settings
    lineage: str  # runs of one have one build and the same files, unless one of those has changed
    work: str  # the application, its input and its own parameters
    settings: list[tuple[str, object]]  # those that are not at their defaults, as are the next
    params: list[tuple[str, str]]


def lineage_of(task: str) -> str:
    return task.partition("-")[0]


def _hash(value: object) -> str:
    try:
        data = msgspec.msgpack.encode(value)
    except UnicodeError:  # a path that is not UTF-8
        data = ascii(value).encode()
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def _chosen(spec: RunSpec) -> list[tuple[str, object]]:
    every = zip(_NAMES, _values(spec), _DEFAULTS, strict=True)
    return [(name, value) for name, value, usual in every if value != usual]


def _rate_files(spec: RunSpec) -> tuple[str, ...]:
    if not (spec.freq_pattern or spec.batch_pattern or spec.relative_rate or spec.sources):
        return ()
    return tuple(x for part in spec.sources or (spec,) for x in part.shapes() if x[0] == "/")


class Identifier:
    """For the runs that have this one's benchmark, input and parameters."""

    def __init__(self, spec: RunSpec) -> None:
        declared = registry().params_of(spec.entry, (spec.sources or (spec,))[0].input)
        own = registry().applications[spec.app].params
        self._params = sorted(spec.params.items() - params.defaults(declared).items())
        work = [each for each in self._params if each[0] in own]
        files = [each for each in work if own[each[0]].type in ("file", "folder")]
        self._work = ascii((spec.app, spec.input, work))
        self._reads = (spec.benchmark, spec.input, spec.decompresses, files)
        self._lineages: dict[tuple[str, ...], str] = {}

    def __call__(self, spec: RunSpec) -> Identity:
        if (lineage := self._lineages.get(files := _rate_files(spec))) is None:
            lineage = self._lineages[files] = _hash((self._reads, files))
        settings = _chosen(spec)
        task = f"{lineage}-{_hash((settings, self._params, *map(_chosen, spec.sources)))}"
        return Identity(task, lineage, self._work, settings, self._params)
