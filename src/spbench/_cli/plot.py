from pathlib import Path
from typing import Any

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._cli.stored import chosen_runs, tell_of, usual_output
from spbench._model import flags
from spbench._planning.filter_options import FILTERS
from spbench._planning.plot_options import PLOT
from spbench._util import values

_OUTPUT = flags.Flag(
    "output o",
    "FILE",
    "The file to write, which ends in .png, .svg or .pdf [KIND.png, in the results folder].",
    values.path,
)


@parsed_command("plot", [*PLOT, _OUTPUT, *FILTERS, flags.JSON])
def plot(output: str | None = None, json: bool = False, **filters: Any) -> int:
    """Draw stored runs, as a figure for a paper.

    \b
      spbench plot -label scaling -kind speedup -size 1 -output speedup.pdf
      spbench plot -kind heatmap -x nthreads -y batch_size -names tbb=oneTBB
      spbench plot -bench 'bzip2_*' -where nthreads=2 -kind spectrum
    """
    from spbench._analysis.plots.choices import Choices
    from spbench._analysis.plots.kinds import choose_kind

    options = {flag.key: filters.pop(flag.key) for flag in PLOT if flag.key in filters}
    runs = chosen_runs(**filters)
    kind = options["kind"] = choose_kind(runs, Choices(**options))
    path = Path(output) if output else usual_output(filters.get("results"), f"{kind}.png")
    plots.plot(runs, output=path, **options)
    tell_of(path, json, kind=kind)
    return 0
