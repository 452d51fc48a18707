"""Which of the configurations that did the same work is the best, and whether that is certain."""

from collections.abc import Sequence

from spbench._analysis.estimate_table import TableLine
from spbench._analysis.rank_tests import fewest_runs
from spbench._analysis.verdicts import ALPHA, Match, judge
from spbench._analysis.workloads import is_paced
from spbench._model.columns import Column
from spbench._util.errors import UsageError


def ranked(lines: Sequence[TableLine], metric: Column) -> list[TableLine]:
    """The lines that can be ranked by the metric, with the best first.

    A paced run's throughput is the rate that it was offered, and so is not ranked. The figures of
    a rate that was not sustained may be only bounds, so such lines come last.
    """
    if metric.name == "throughput" and any(is_paced(x.configuration.rows[0]) for x in lines):
        return []
    sign = -1 if metric.more_is_better else 1
    found = [(line, each.value) for line in lines if (each := line.estimates.get(metric))]
    found.sort(key=lambda each: (bool(each[0].runs_not_sustained), sign * each[1]))
    return [line for line, _ in found]


def significance(best: TableLine, second: TableLine, metric: Column) -> tuple[bool, str]:
    """Whether the best is significantly better than the second, and words that say so.

    A two-sided test of the winner against the runner-up keeps its level however many took part
    (Hung and Fithian, 2019), so it needs no correction for having chosen the winner.
    """
    match = Match("", second.configuration.rows, best.configuration.rows, any_input=True)
    try:
        (line,) = judge([match], [metric.name], threshold=0)
    except UsageError:
        return False, "The difference cannot be tested, since some runs lack the figure."
    if line["verdict"] == "better":
        return True, f"The difference is significant (p = {line['p_value']:.2g})."
    if (needed := fewest_runs(ALPHA, paired=False)) > min(best.runs, second.runs):
        return False, f"There are too few runs to tell them apart. Make at least {needed} of each."
    why = f" (p = {line['p_value']:.2g})"
    if "disturbed" in (line["note"] or ""):
        why = ": disturbed runs could explain it"
    elif line["verdict"] == "worse":
        why = ": the lead comes from a few runs, and most runs favour the other"
    elif line["p_value"] <= ALPHA:
        why = ": its confidence interval reaches no difference at all"
    return False, f"The difference is not significant{why}."
