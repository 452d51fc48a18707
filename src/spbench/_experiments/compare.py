"""`compare`: gets the runs of both sides, stored or made in pairs, and has them judged."""

import warnings
from collections.abc import Mapping
from datetime import UTC, datetime

from spbench._analysis import matching
from spbench._analysis.configurations import name_of
from spbench._analysis.metrics import P99, parse_metrics, refuse_relative
from spbench._analysis.same_work import with_work_checked
from spbench._analysis.verdicts import Match, differing_machines, judge
from spbench._experiments import paired
from spbench._experiments.own_side import in_one_line
from spbench._experiments.sides import Sides, open_sides
from spbench._model.columns import Row
from spbench._model.flags import Options, parse_values, spelled_by_key
from spbench._model.observer import Observer
from spbench._model.rates import Relative
from spbench._planning.options import COMPARE, EXEC, PASSED_TO_SIDES
from spbench._util import paths
from spbench._util.errors import SpbenchError, UsageError

_PAIRS = 10
_FILTERS = ("benchmark", "app", "ppi")
_EITHER_WAY = ("metric", "threshold", "paired", "results", "quiet")


def compare_rows(
    base: object,
    candidate: object,
    given: Mapping[str, object],
    where: Mapping[str, object],
    observer: Observer,
) -> list[Row]:
    """A verdict for each configuration and metric. `given` has the flags of COMPARE and EXEC."""
    known = (*COMPARE, *EXEC)
    typed, options = spelled_by_key(given, known), parse_values(given, known)
    stored = not options.get("paired")  # Runs that are made here have no added columns.
    metrics = parse_metrics(options.get("metric"), ("throughput", P99), any_column=stored)
    refuse_relative(metrics, "compare")
    missing, fault = None, None
    ignored = matching.ignored_columns(options.get("ignore", ()))
    if options.get("paired"):
        refused = {"ignore": ignored - {"input_hash", "params"}, "where": where}
        for key in ("ignore", "print", "json", "where"):
            if refused.get(key, options.get(key)):
                raise UsageError(
                    f"-{key} does not go with -paired, which judges the runs that it makes."
                )
        if any(isinstance(options.get(key), Relative) for key in ("frequency", "freq_pattern")):
            raise UsageError("-paired gives both sides one rate, so give it in items per second.")
        with open_sides(str(base), str(candidate), options.keys(), observer) as sides:
            if "params" in ignored and not sides.are_versions:
                raise UsageError("-ignore params does not go with -paired of two benchmarks.")
            matches, fault = _make_pairs(sides, typed, options, ignored, observer)
    else:
        for key in options.keys() - {*_EITHER_WAY, *_FILTERS, "ignore"}:
            raise UsageError(f"-{key.replace('_', '-')} is for making runs, so it needs -paired.")
        filters = {key: options[key] for key in _FILTERS if key in options} | dict(where)
        one, other, missing = matching.find_sides(
            base, candidate, paths.results(options.get("results")), filters
        )
        matches = matching.match(one, other, options.get("ignore", ()))
        matches = [with_work_checked(x, ignored) if _are_versions(x) else x for x in matches]
        missing = missing or matching.unmatched_hint(matches)
    lines = judge(matches, metrics, options.get("threshold", 5) / 100)
    for line in lines:
        if missing and line["verdict"] == "missing":
            line["note"] += f". {missing}"
        if fault:
            line["note"] += f": {in_one_line(fault)}"
            line["verdict"] = "missing" if isinstance(fault, UsageError) else "failed"
    for note in dict.fromkeys(filter(None, map(differing_machines, matches))):
        warnings.warn(f"{note}. A difference may be theirs.", stacklevel=3)
    return lines


def _are_versions(match: Match) -> bool:
    """Whether stored runs are of one benchmark, with the user's code on both sides."""
    firsts = [side[0] for side in match.measured() if side and side[0].get("code_hash")]
    return len(firsts) == 2 and firsts[0]["benchmark"] == firsts[1]["benchmark"]


def _options_of_sides(typed: Mapping[str, object], options: Options) -> list[dict[str, object]]:
    """Each side's options for one run. They stay as typed, since a checkout parses its own."""
    shared = {key: value for key, value in typed.items() if key in PASSED_TO_SIDES}
    label = options.get("label") or f"paired-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    params = options.get("param", {})
    return [
        shared | {"label": f"{label}:base", "param": params},
        shared
        | {"label": f"{label}:candidate", "param": params | options.get("candidate_param", {})},
    ]


def _make_pairs(
    sides: Sides,
    typed: Mapping[str, object],
    options: Options,
    ignored: set[str],
    observer: Observer,
) -> tuple[list[Match], SpbenchError | None]:
    """The runs of both sides, and the error that kept the candidate from running, if any did."""
    own, results = _options_of_sides(typed, options), paths.results(options.get("results"))
    one, fault = sides.base(own[0], results, observer), None
    try:
        other = sides.candidate(own[1], results, observer)
    except SpbenchError as error:
        if not sides.are_versions:
            raise
        other, fault = [], error  # The base took the same flags, so the fault is the candidate's.
        observer.notice(f"The candidate cannot run: {error}")
    by = ("benchmark", "nthreads") if sides.are_versions else ("nthreads",)
    pairs = paired.pair_up(one, other, by)
    whole = [(first, second) for first, second in pairs if first and second]
    made = paired.alternate(whole, options.get("repeat", _PAIRS))
    # Two checkouts of spbench fail a gate by being slower, even if their work differs too.
    any_input, may_be_worse = "input_hash" in ignored, not sides.are_own
    matches = [
        Match(_name(*pair), *rows, paired=True, any_input=any_input, may_be_worse=may_be_worse)
        for pair, rows in zip(whole, made, strict=True)
    ]
    if sides.are_versions:
        varied = options.get("candidate_param", {})
        matches = [
            with_work_checked(match, ignored, varied, paired.differing_lengths(*pair))
            for pair, match in zip(whole, matches, strict=True)
        ]
    for first, second in pairs:
        if not (first and second) and (lone := first or second):
            matches.append(
                Match(name_of(lone.settings), [], [], lacking="candidate" if first else "base")
            )
    if sides.are_own:
        _tell_of_same_code(matches, observer)
    return matches, fault


def _tell_of_same_code(matches: list[Match], observer: Observer) -> None:
    """A gate that was pointed at the wrong code would otherwise pass without a word."""
    firsts = ((each.base[0], each.candidate[0]) for each in matches if each.base and each.candidate)
    same = {x["benchmark"]: x["code_hash"] for x, y in firsts if x["code_hash"] == y["code_hash"]}
    for benchmark, code in same.items():
        cause = "has the same build on both sides" if code else "has none of your own code"
        observer.notice(f"{benchmark} {cause}, so the sides ran the same code.")


def _name(base: paired.Entry, candidate: paired.Entry) -> str:
    names = name_of(candidate.settings), name_of(base.settings)
    return names[0] if names[0] == names[1] else " against ".join(names)
