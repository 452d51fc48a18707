"""How a planned run is known again among the stored ones, by this version and by later ones."""

import hashlib
from itertools import compress
from operator import itemgetter, ne
from typing import NamedTuple

import msgspec

from spbench._catalog.registry import benchmark_of
from spbench._model import params
from spbench._model.run_spec import SETTINGS, RunSpec

# A setting is hashed only when it is not at its default, so that a new one changes no older id.
# The parameters and the sources are hashed apart from the other settings.
_HASHED = [x for name, x in SETTINGS.items() if x.in_task_id and name not in ("params", "sources")]
_NAMES, _DEFAULTS = [each.name for each in _HASHED], [each.default for each in _HASHED]
_values = itemgetter(*map(RunSpec._fields.index, _NAMES))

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
    """Gives runs their identities. It remembers the parts that consecutive runs share."""

    def __init__(self) -> None:
        self._defaults: dict[tuple[str, str], dict[str, str]] = {}
        self._last: RunSpec | None = None
        self._changed: list[tuple[str, str]] = []
        self._work = ""
        self._lineages: dict[tuple[str, ...], str] = {}

    def of(self, spec: RunSpec) -> Identity:
        if self._last is None or self._last.params is not spec.params:
            self._take_params(spec)
        if (lineage := self._lineages.get(files := _rate_files(spec))) is None:
            lineage = self._lineages[files] = _hash((spec.benchmark, self._work, files))
        settings = settings_of(spec)
        task = f"{lineage}-{_hash((settings, self._changed, *map(settings_of, spec.sources)))}"
        return Identity(task, lineage, self._work, settings, self._changed)

    def _take_params(self, spec: RunSpec) -> None:
        """The planner gives one dictionary of parameters only to one benchmark on one input."""
        benchmark, input_name = benchmark_of(spec), (spec.sources or (spec,))[0].input
        if (usual := self._defaults.get(key := (spec.benchmark, input_name))) is None:
            usual = self._defaults[key] = params.defaults(benchmark.params_for(input_name))
        self._changed = sorted(spec.params.items() - usual.items())
        own = [each for each in self._changed if each[0] in benchmark.application.params]
        self._last, self._work, self._lineages = spec, _hash(((spec.app, spec.input), own)), {}
