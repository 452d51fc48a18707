"""Whether two versions of one benchmark did the same work, and gave the same output."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import msgspec

from spbench._analysis.configurations import input_hashes
from spbench._analysis.verdicts import Match
from spbench._model.columns import Row
from spbench._results import layout
from spbench._results.read import decode

# Runs of a set duration end at different items, so their shares of results differ a little.
_RESULTS_TOLERANCE = 0.05


class _Spec(msgspec.Struct):
    params: Row = {}
    sources: "list[_Spec] | None" = None


class _Run(msgspec.Struct):
    spec: _Spec


def stored_params(row: Row) -> list[Row]:
    """Each source's parameters, defaults included. A run whose folder is gone has none."""
    file = Path(row["run_dir"] or "", layout.RUN_FILE)
    if not (row["run_dir"] and file.is_file()):
        return []
    spec = decode(file, _Run).spec
    return [each.params for each in spec.sources or [spec]]


def _changed_params(one: Row, other: Row, varied: Collection[str]) -> Iterator[str]:
    """Two paths are not compared, since `input_hash` has the contents of their files."""
    for name in sorted((one.keys() & other.keys()) - set(varied)):
        values = one[name], other[name]
        if values[0] != values[1] and not all(str(x).startswith("/") for x in values):
            yield f"{name} is {values[0]} against {values[1]}"


def _changed_input(base: Sequence[Row], candidate: Sequence[Row]) -> Iterator[str]:
    """The verdict itself looks for other contents under the same name."""
    names = base[0]["input"], candidate[0]["input"]
    hashes = input_hashes(base), input_hashes(candidate)
    if names[0] != names[1] and not (hashes[0] and hashes[0] == hashes[1]):
        yield f"the input is {names[0]} against {names[1]}"
    # A duration decides the number of items, also when it is the duration of one source.
    if not any(x["duration_s"] or "duration" in (x["sources"] or "") for x in (*base, *candidate)):
        one, other = (
            {(x["items"] or 0) + (x["warmup_items"] or 0) for x in side}
            for side in (base, candidate)
        )
        if one.isdisjoint(other) and base[0]["item_limit"] == candidate[0]["item_limit"]:
            yield f"the items read are {max(one):,} against {max(other):,}"


def _changed_output(base: Sequence[Row], candidate: Sequence[Row]) -> Iterator[str]:
    sides, timed = (base, candidate), bool(base[0]["duration_s"])
    digests = [{x["digest"] for x in side} for side in sides]
    if not timed and all(len(x) == 1 and all(x) for x in digests) and digests[0] != digests[1]:
        yield "The output differs between the sides, so check that the change was meant"
    if all(x["items"] and x["results"] is not None for x in (*base, *candidate)):
        one, other = (median(x["results"] / x["items"] for x in side) for side in sides)
        if abs(one - other) > _RESULTS_TOLERANCE * one * bool(timed or base[0]["warmup_items"]):
            yield f"The results for each item differ: {one:.6g} against {other:.6g}"


def with_work_checked(
    match: Match,
    ignored: Collection[str] | None = None,
    varied: Collection[str] = (),
    lengths: str | None = None,
) -> Match:
    """The match, with the reason why it gets no verdict, or with notes on what differs.

    `ignored` has the columns of -ignore, and is None for a command without that flag. `varied` has
    the parameters that the user gave to one side alone. `lengths` says how the inputs' lengths
    differ, if the plans show that they do.
    """
    base, candidate = match.measured()
    if not (base and candidate):
        return match
    params = list(zip(stored_params(base[0]), stored_params(candidate[0]), strict=False))
    changes = {
        "input_hash": [*_changed_input(base, candidate)] or [*filter(None, [lengths])],
        "params": [x for each in params for x in _changed_params(*each, varied)],
    }
    found = ", and ".join(dict.fromkeys(x for each in changes.values() for x in each))
    notes = [f"The sides did different work: {found}"] if found else []
    if barring := [x for x in changes if changes[x] and x not in (ignored or ())]:
        advice = f". To compare the runs all the same, add -ignore {','.join(barring)}"
        return replace(match, other_work=notes[0] + advice * (ignored is not None))
    lone = {name for one, other in params for name in one.keys() ^ other.keys()} - set(varied)
    notes += [f"Only one side has the parameter {name}" for name in sorted(lone)]
    return replace(match, notes=(*notes, *_changed_output(base, candidate)))
