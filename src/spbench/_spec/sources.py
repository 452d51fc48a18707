"""A run with several sources: each one's options, and what they come to together."""

import dataclasses
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from spbench._errors import UsageError, suggest
from spbench._spec import flags
from spbench._spec.options import Options, check_together, parse_values
from spbench._spec.run_spec import RunSpec
from spbench._spec.values import show

MAX_SOURCES = 256
# One of a group replaces the run's own choice from that group.
_GROUPS = (("frequency", "freq_pattern"), ("batch_size", "batch_pattern"))
_FLAGS = flags.of_exec("input", "arrival", "batch_interval", *_GROUPS[0], *_GROUPS[1])
_KEYS = [name for flag in _FLAGS for name in flag.names]
_SETTINGS = (
    "frequency",
    "freq_pattern",
    "arrival",
    "batch_size",
    "batch_cap",
    "batch_interval_s",
    "batch_pattern",
)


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
    cleared: dict[str, Any] = {
        key: None for group in _GROUPS if parsed.keys() & group for key in group
    }
    merged = dataclasses.replace(options, **(cleared | parsed))
    check_together(merged)
    return None if name is None else str(name), merged


def options_by_source(options: Options) -> list[tuple[str | None, Options]]:
    """For each -source or -input, the name that it was given, and options with just one input."""
    count = len(options.source) or len(options.input)
    if len(options.input) not in (1, count):
        raise UsageError(
            f"there are {len(options.input)} inputs for {count} of -source. "
            "Give one, or one for each."
        )
    found = []
    for place in range(count):
        one = dataclasses.replace(options, input=(options.input[place % len(options.input)],))
        try:
            found.append(_with_own(one, options.source[place]) if options.source else (None, one))
        except UsageError as error:
            raise UsageError(f"-source number {place + 1}: {error}") from None
    return found


def join_sources(named: Sequence[tuple[str | None, RunSpec]]) -> RunSpec:
    if len(named) == 1:
        return named[0][1]
    if len(named) > MAX_SOURCES:
        raise UsageError(f"that is {len(named)} sources, and the limit is {MAX_SOURCES}.")
    # With one seed, all their Poisson arrivals would come at the same moments.
    parts = [
        replace(spec, source=name or f"source_{place}", seed=(spec.seed + place) % 2**63)
        for place, (name, spec) in enumerate(named)
    ]
    if len({part.source for part in parts}) < len(parts):
        raise UsageError("-source: two sources have the same name.")
    if any(part.relative_rate for part in parts):
        raise UsageError("a rate in % is for one source. Give each a rate in items per second.")
    if len({part.decompresses for part in parts}) > 1:
        raise UsageError("-input: either every source decompresses, or none does.")
    return together(parts)


def together(parts: Sequence[RunSpec]) -> RunSpec:
    """Its rate is their total. Any other setting in which they differ is left empty."""
    if len(parts) == 1:
        return parts[0]
    differing = {key: None for key in _SETTINGS if len({getattr(each, key) for each in parts}) > 1}
    rates = [each.frequency for each in parts if each.frequency]
    total = {"frequency": sum(rates) if len(rates) == len(parts) else None, "freq_pattern": None}
    return replace(
        parts[0],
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
