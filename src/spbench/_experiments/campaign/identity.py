"""The ids that match a planned run with stored ones. They must not change between versions."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import compress
from operator import itemgetter, ne
from typing import NamedTuple

import msgspec

from spbench._catalog.registry import benchmark_of
from spbench._model import params
from spbench._model.registry import Benchmark
from spbench._model.run_spec import SETTINGS, RunSpec

# A setting is hashed only when it is not at its default, so that a new one changes no older id.
# The parameters and the sources are hashed apart from the other settings.
_HASHED = [x for name, x in SETTINGS.items() if x.in_task_id and name not in ("params", "sources")]
_NAMES, _DEFAULTS = [each.name for each in _HASHED], [each.default for each in _HASHED]
_values = itemgetter(*map(RunSpec._fields.index, _NAMES))

Settings = list[tuple[str, object]]


class Identity(NamedTuple):
    task: str  # This is the setup, a dash, and a hash of all the run's settings.
    setup: str  # This hashes the benchmark, workload and rate files. A setup has one fingerprint.
    workload: str  # This hashes the application, its input and its own parameters.
    settings: Settings  # Settings and parameters at their defaults are left out.
    params: list[tuple[str, str]]


def _hash(value: object) -> str:
    try:
        data = msgspec.msgpack.encode(value)
    except UnicodeError:  # A path is not valid UTF-8.
        data = ascii(value).encode()
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def _changed_settings(values: tuple[object, ...]) -> Settings:
    return list(compress(zip(_NAMES, values, strict=True), map(ne, values, _DEFAULTS)))


def _rate_files(spec: RunSpec) -> tuple[str, ...]:
    if not (spec.freq_pattern or spec.batch_pattern or spec.relative_rate or spec.sources):
        return ()
    return tuple(x for part in spec.sources or (spec,) for x in part.shapes() if x[0] == "/")


def with_identities(specs: Iterable[RunSpec]) -> Iterator[tuple[RunSpec, Identity]]:
    """Pairs each run with its identity. The hashes that consecutive runs share are made once."""
    defaults: dict[tuple[str, str], tuple[Benchmark, dict[str, str]]] = {}
    changed_settings, last_params = cache(_changed_settings), None
    for spec in specs:
        # Runs that share a dictionary of parameters also share their benchmark and input.
        if spec.params is not last_params:
            if (key := (spec.benchmark, (spec.sources or (spec,))[0].input)) not in defaults:
                benchmark = benchmark_of(spec)
                defaults[key] = benchmark, params.defaults(benchmark.params_for(key[1]))
            benchmark, usual = defaults[key]
            last_params, changed = spec.params, sorted(spec.params.items() - usual.items())
            own = [each for each in changed if each[0] in benchmark.application.params]
            workload = _hash(((spec.app, spec.input), own))
            setups: dict[tuple[str, ...], str] = {}
        # Each program has a fingerprint of its own, as each rate file has.
        if (setup := setups.get(files := _rate_files(spec) + spec.program)) is None:
            setup = setups[files] = _hash((spec.benchmark, workload, files))
        settings = changed_settings(_values(spec))
        of_sources = map(_changed_settings, map(_values, spec.sources)) if spec.sources else ()
        task = f"{setup}-{_hash((settings, changed, *of_sources))}"
        yield spec, Identity(task, setup, workload, settings, changed)
