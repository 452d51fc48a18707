"""`compare`: gets the runs of both sides, stored or made in pairs, and has them judged."""

import warnings
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial

from spbench._analysis import matching
from spbench._analysis.configurations import name_of
from spbench._analysis.metrics import P99, parse_metrics
from spbench._analysis.verdicts import Match, differing_machines, judge
from spbench._experiments import paired
from spbench._model.columns import Row
from spbench._model.flags import Options, parse_values, spelled_by_key
from spbench._model.observer import Observer
from spbench._model.rates import Relative
from spbench._planning.options import COMPARE, EXEC
from spbench._util import paths
from spbench._util.errors import UsageError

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
    missing = None
    if options.get("paired"):
        ignored = matching.ignored_columns(options.get("ignore", ()))
        refused = {"ignore": ignored - {"input_hash"}, "where": where}
        for key in ("ignore", "print", "json", "where"):
            if refused.get(key, options.get(key)):
                raise UsageError(
                    f"-{key} does not go with -paired, which judges the runs that it makes."
                )
        matches = _make_pairs(base, candidate, typed, options, observer)
    else:
        for key in options.keys() - {*_EITHER_WAY, *_FILTERS, "ignore"}:
            raise UsageError(f"-{key.replace('_', '-')} is for making runs, so it needs -paired.")
        filters = {key: options[key] for key in _FILTERS if key in options} | dict(where)
        one, other, missing = matching.find_sides(
            base, candidate, paths.results(options.get("results")), filters
        )
        matches = matching.match(one, other, options.get("ignore", ()))
        missing = missing or matching.unmatched_hint(matches)
    lines = judge(matches, metrics, options.get("threshold", 5) / 100)
    for line in lines:
        if missing and line["verdict"] == "missing":
            line["note"] += f". {missing}"
    for note in dict.fromkeys(filter(None, map(differing_machines, matches))):
        warnings.warn(f"{note}. A difference may be theirs.", stacklevel=3)
    return lines


def _are_checkouts(base: object, candidate: object, options: Options) -> bool:
    """Whether the sides are checkouts and not benchmarks. Raises UsageError if they do not pair."""
    if any(isinstance(options.get(key), Relative) for key in ("frequency", "freq_pattern")):
        raise UsageError("-paired gives both sides one rate, so give it in items per second.")
    checkouts = paired.is_checkout(base)
    if checkouts != paired.is_checkout(candidate):
        other = candidate if checkouts else base
        raise UsageError(
            f"-paired: one side is a checkout, and {other} is no folder with ./spbench in it."
        )
    if not checkouts and options.keys() & set(_FILTERS):
        raise UsageError(
            "-paired: -bench, -app and -ppi are for two checkouts. These sides are benchmarks."
        )
    return checkouts


def _options_of_sides(typed: Mapping[str, object], options: Options) -> list[dict[str, object]]:
    """Each side's options for one run. They stay as typed, since a checkout parses its own."""
    passed = {flag.key for flag in EXEC} - {"repeat", "results", "quiet"}
    shared = {key: value for key, value in typed.items() if key in passed}
    label = options.get("label") or f"paired-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    params = options.get("param", {})
    return [
        shared | {"label": f"{label}:base", "param": params},
        shared
        | {"label": f"{label}:candidate", "param": params | options.get("candidate_param", {})},
    ]


def _make_pairs(
    base: object,
    candidate: object,
    typed: Mapping[str, object],
    options: Options,
    observer: Observer,
) -> list[Match]:
    checkouts = _are_checkouts(base, candidate, options)
    own, results = _options_of_sides(typed, options), paths.results(options.get("results"))
    # Two sides with one workload get one split from -workers auto, so chance cannot part them.
    of_benchmark = partial(paired.benchmark_entries, costs={})
    entries = paired.checkout_entries if checkouts else of_benchmark
    one = entries(str(base), own[0], results, observer)
    try:
        other = entries(str(candidate), own[1], results, observer)
    except UsageError as error:
        if not checkouts:
            raise
        other = []  # The base took the same flags, so the fault is the candidate's.
        observer.notice(f"The candidate cannot run: {error}")
    pairs = paired.pair_up(one, other, ("benchmark", "nthreads") if checkouts else ("nthreads",))
    whole = [(first, second) for first, second in pairs if first and second]
    made = paired.alternate(whole, options.get("repeat", _PAIRS))
    matches = [
        Match(_name(*pair), *rows, paired=True, any_input=bool(options.get("ignore")))
        for pair, rows in zip(whole, made, strict=True)
    ]
    for first, second in pairs:
        if not (first and second) and (lone := first or second):
            matches.append(
                Match(name_of(lone.settings), [], [], lacking="candidate" if first else "base")
            )
    return matches


def _name(base: paired.Entry, candidate: paired.Entry) -> str:
    names = name_of(candidate.settings), name_of(base.settings)
    return names[0] if names[0] == names[1] else " against ".join(names)
