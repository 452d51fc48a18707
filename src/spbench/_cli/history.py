from spbench._cli.command import Given, command
from spbench._model import flags
from spbench._model.flags import parse_values
from spbench._planning.options import HISTORY, PASSED_TO_SIDES
from spbench._util import paths, values
from spbench._util.errors import UsageError

_PRINTING = (
    flags.Flag("plot", "FILE", "Where to draw the trend [history.png in -results].", values.path),
    flags.Flag("markdown", None, "Print the table as Markdown."),
    flags.JSON,
)
_OF_RUNS = [x for x in HISTORY if x.key in PASSED_TO_SIDES and x not in flags.SELECTION]
_SHOWN = [*(flag for flag in HISTORY if flag not in _OF_RUNS), *_PRINTING]


@command("history", _SHOWN, arguments=("range",), hidden=_OF_RUNS)
def history(given: Given) -> int:
    """Find the commits at which your benchmark got slower or faster.

    RANGE is a range of your repository's commits, such as v1.0..main. history builds and runs each
    commit, with any of exec's flags. Where the figure changes, it confirms the change by running
    the two commits in turn. Stored runs of those commits are used again.

    \b
      spbench history v1.0..main -bench logs_sequential -duration 1
    """
    from spbench._api.history import check_plot, measured_rows, save_plot
    from spbench._ui.history import print_history
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json

    shown = parse_values({flag.key: given.pop(flag.key, None) for flag in _PRINTING}, _PRINTING)
    if "markdown" in shown and "json" in shown:
        raise UsageError("-markdown and -json both want standard output. Give one of them.")
    check_plot(plot := shown.get("plot") or paths.results(given.get("results")) / "history.png")
    rows = measured_rows(given.pop("range"), given)
    if "json" in shown:
        print_json(rows)
    else:
        print_history(rows, "markdown" in shown)
    path = save_plot(rows, plot)
    if not given.get("quiet"):
        say(f"The trend is drawn in {path}")
    return 0
