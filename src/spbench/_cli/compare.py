from spbench._cli.command import Given, command
from spbench._model import flags
from spbench._model.flags import parse_values
from spbench._planning.filter_options import WHERE
from spbench._planning.options import COMPARE, EXEC
from spbench._util import values
from spbench._util.errors import UsageError

_ALLOW = flags.Flag("allow-inconclusive", None, "Exit with 0, not 4, if the runs cannot tell.")
_MARKDOWN = flags.Flag("markdown", None, "Print Markdown, for a pull request.")
_OWN = (
    *COMPARE,
    _ALLOW,
    _MARKDOWN,
    WHERE,
    *flags.SELECTION,
    flags.RESULTS,
    flags.QUIET,
    flags.JSON,
)
_FOR_PAIRS = [flag for flag in EXEC if flag not in _OWN]


@command("compare", _OWN, arguments=("base", "candidate"), hidden=_FOR_PAIRS)
def compare(given: Given) -> int:
    """Judge whether a candidate is worse than a base: a gate for CI.

    BASE and CANDIDATE name stored runs, each by a label or by a results folder.

    With -paired, compare makes the runs itself, ten of each side in turn, and takes exec's flags.
    Each side is then a benchmark's name, a commit of your repository (git:REF), a folder that holds
    your spbench-own/, or a clone of spbench itself.

    The exit code is 3 if the candidate is worse, has failed or is missing, and 4 if the runs are
    too few or too noisy to tell.

    \b
      spbench compare before after
      spbench compare threads tbb -ignore ppi -metric throughput
      spbench compare -paired git:main git:HEAD -bench logs_sequential
      spbench compare -paired ../main . -bench bzip2_tbb_farm -nthreads 2 -markdown
    """
    from spbench._api.compare import judged_rows
    from spbench._ui import comparison
    from spbench._ui.tables import print_json

    own = (_ALLOW, _MARKDOWN, WHERE, flags.JSON)
    shown = parse_values({flag.key: given.pop(flag.key, None) for flag in own}, own)
    if "markdown" in shown and "json" in shown:
        raise UsageError("-markdown and -json both want standard output. Give one of them.")
    base, candidate = given.pop("base"), given.pop("candidate")
    lines = judged_rows(base, candidate, given, shown.get("where", {}))
    if "json" in shown:
        print_json(lines)
    else:
        threshold = values.percentage(given.get("threshold", 5), 0, 100)
        show = comparison.print_markdown if "markdown" in shown else comparison.print_plain
        show(lines, base, candidate, threshold)
    exit_codes = {"regression": 3, "inconclusive": 0 if _ALLOW.key in shown else 4}
    return exit_codes.get(comparison.overall(lines), 0)
