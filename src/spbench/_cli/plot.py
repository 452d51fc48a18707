from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._cli.stored import chosen_runs, tell_of, usual_output
from spbench._model import flags
from spbench._planning.filter_options import FILTERS
from spbench._util import values

_OWN = (
    flags.Flag(
        "kind",
        "KIND",
        "trace, scaling, batches, rate, spectrum, operators, breakdown, timeline or bars "
        "[by the runs].",
        str,
    ),
    flags.names_flag("metric", "The panels, by their columns [by the kind]."),
    flags.Flag(
        "output o", "FILE", "A .png, .svg or .pdf [KIND.png, in the results folder].", values.path
    ),
)


@parsed_command("plot", [*_OWN, *FILTERS, flags.JSON])
def plot(
    kind: str | None = None,
    metric: Sequence[str] | None = None,
    output: str | None = None,
    json: bool = False,
    **filters: Any,
) -> int:
    """Draw stored runs, as a figure for a paper.

    \b
      spbench plot -label scaling -output scaling.pdf
      spbench plot -bench 'bzip2_*' -where nthreads=2 -kind spectrum
    """
    from spbench._analysis.plots.figure import choose_kind

    runs = chosen_runs(**filters)
    kind = kind or choose_kind(runs, metric)
    path = Path(output) if output else usual_output(filters.get("results"), f"{kind}.png")
    plots.plot(runs, kind, metric=metric, output=path)
    tell_of(path, json, kind=kind)
    return 0
