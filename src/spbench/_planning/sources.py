"""A run with several sources: each one's options, and what they come to together."""

import re
import shlex
from collections.abc import Mapping, Sequence

from spbench._catalog.registry import benchmark_of, registry
from spbench._model.flags import Options, parse_values
from spbench._model.registry import DEFAULT_INPUT, Benchmark
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._planning.options import check_together
from spbench._util.errors import UsageError, suggest
from spbench._util.numbers import show

MAX_SOURCES = 256
_SETTINGS = [name for name, setting in SETTINGS.items() if setting.per_source]
_FLAGS = [SETTINGS[name] for name in ("input", *_SETTINGS) if SETTINGS[name].spellings]
_KEYS = [name for flag in _FLAGS for name in flag.names]
# A source that gives one flag of such a pair takes neither of the two from the run.
_ALTERNATIVES = (("frequency", "freq_pattern"), ("batch_size", "batch_pattern"))


def _with_own(options: Options, given: Mapping[str, object]) -> tuple[str | None, Options]:
    own = {key.lstrip("-").replace("-", "_"): value for key, value in given.items()}
    name = own.pop("name", None)
    if name is not None and not re.fullmatch(r"[A-Za-z_][\w-]{0,63}", str(name), re.ASCII):
        raise UsageError(f"name={name}: use a letter, and then letters, digits, _ and -.")
    for key in own:
        if key.replace("_", "-") not in _KEYS:
            raise UsageError(f"a source has no setting {key}. {suggest(key, ['name', *_KEYS])}")
    parsed = parse_values(own, _FLAGS)
    if len(parsed.get("input", ())) > 1:
        raise UsageError("a source has one input.")
    replaced = [key for pair in _ALTERNATIVES if parsed.keys() & pair for key in pair]
    merged = {key: value for key, value in options.items() if key not in replaced} | parsed
    check_together(merged)
    return None if name is None else str(name), merged


def options_by_source(options: Options) -> list[tuple[str | None, Options]]:
    """For each -source or -input, the name that it was given, and options with just one input."""
    inputs = options.get("input", (DEFAULT_INPUT,))
    if not (sources := options.get("source")):
        check_together(options)
        return [(None, options | {"input": (each,)}) for each in inputs]
    if len(inputs) not in (1, len(sources)):
        raise UsageError(
            f"there are {len(inputs)} inputs for {len(sources)} of -source. "
            "Give one, or one for each."
        )
    found = []
    for place, given in enumerate(sources):
        try:
            found.append(_with_own(options | {"input": (inputs[place % len(inputs)],)}, given))
        except UsageError as error:
            raise UsageError(f"-source number {place + 1}: {error}") from None
    return found


def check_source_count(benchmark: Benchmark, options: Options) -> None:
    """Raises UsageError if -source is given several times to a benchmark that takes one source."""
    if benchmark.nsources or len(options.get("source", ())) < 2:
        return
    if benchmark.application.query:
        raise UsageError("-source: a query has one stream. -param sources replicates it.")
    able = next(x for x in registry().benchmarks() if x.app == benchmark.app and x.nsources)
    raise UsageError(
        f"-source: {benchmark.name} takes one source. {able.name} takes several, and "
        "`spbench new -nsources` makes a benchmark that does."
    )


def join_sources(named: Sequence[tuple[str | None, RunSpec]]) -> RunSpec:
    if len(named) == 1:
        return named[0][1]
    if len(named) > MAX_SOURCES:
        raise UsageError(f"that is {len(named)} sources, and the limit is {MAX_SOURCES}.")
    # With one seed, the Poisson arrivals of all sources would come at the same moments.
    parts = [
        spec._replace(source=name or f"source_{place}", seed=(spec.seed + place) % 2**63)
        for place, (name, spec) in enumerate(named)
    ]
    if len({part.source for part in parts}) < len(parts):
        raise UsageError("-source: two sources have the same name.")
    if any(part.relative_rate for part in parts):
        raise UsageError("a rate in % is for one source. Give each a rate in items per second.")
    application = benchmark_of(parts[0]).application
    if len({application.reads_compressed(part.params) for part in parts}) > 1:
        raise UsageError("-input: either every source decompresses, or none does.")
    return together(parts)


def has_copied_sources(spec: RunSpec, benchmark: Benchmark) -> bool:
    """Whether the run has its one input for as many sources as the benchmark is thought to have."""
    parts = spec.parts()
    plain = [part._replace(source=None, seed=0) for part in parts]
    unnamed = all(x.source in (None, f"source_{place}") for place, x in enumerate(parts))
    return len(parts) == benchmark.nsources and unnamed and all(x == plain[0] for x in plain)


def with_source_count(spec: RunSpec, count: int) -> RunSpec:
    """The run with that many copies of its first source."""
    if count == len(parts := spec.parts()):
        return spec
    own: Options = {key: getattr(parts[0], key) for key in ("input", *_SETTINGS)}
    return join_sources([(None, spec._replace(**own, source=None, sources=()))] * count)


def together(parts: Sequence[RunSpec]) -> RunSpec:
    """The run of several sources. It has their total rate, and no setting in which they differ."""
    if len(parts) == 1:
        return parts[0]
    differing: Options = {
        key: None for key in _SETTINGS if len({getattr(each, key) for each in parts}) > 1
    }
    rates = [each.frequency for each in parts if each.frequency]
    total: Options = {
        "frequency": sum(rates) if len(rates) == len(parts) else None,
        "freq_pattern": None,
    }
    return parts[0]._replace(
        **(differing | total),
        input=shlex.join(each.input for each in parts),
        source=None,
        sources=tuple(parts),
    )


def describe_sources(parts: Sequence[RunSpec]) -> str:
    def words(part: RunSpec) -> list[str]:
        chosen = part.chosen()
        values = {key: chosen[key] for key in ("input", *_SETTINGS) if chosen.get(key)}
        return [f"{key}={show(x) if isinstance(x, float) else x}" for key, x in values.items()]

    return "; ".join(f"{part.source}: {shlex.join(words(part))}" for part in parts)
