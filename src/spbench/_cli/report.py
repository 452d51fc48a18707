from typing import Any

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._cli.stored import chosen_runs, tell_of, usual_output
from spbench._model import flags
from spbench._planning.filter_options import FILTERS
from spbench._util import values

_OWN = (
    flags.Flag(
        "output o", "FILE", "The HTML file [report.html, in the results folder].", values.path
    ),
    flags.Flag("title", "TEXT", "The report's heading.", values.label),
)


@parsed_command("report", [*_OWN, *FILTERS, flags.JSON])
def report(
    output: str | None = None, title: str = "spbench report", json: bool = False, **filters: Any
) -> int:
    """Write one HTML file that says what is best, with tables, plots and warnings."""
    path = output or usual_output(filters.get("results"), "report.html")
    tell_of(plots.report(chosen_runs(**filters), path, title=title), json)
    return 0
