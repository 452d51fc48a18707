import sys
from pathlib import Path
from typing import Any

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._cli.stored import chosen_runs, tell_of
from spbench._model import flags
from spbench._planning.filter_options import FILTERS
from spbench._planning.plot_options import EXPORT, TABLE_FORMATS
from spbench._ui.progress import say
from spbench._util import values
from spbench._util.errors import UsageError

_OUTPUT = flags.Flag(
    "output o",
    "FILE",
    "Where to write [standard output, or the folder log for classic].",
    values.path,
)
_NOT_JSON = ("csv", "hlog", *TABLE_FORMATS.values())


@parsed_command("export", [*EXPORT, _OUTPUT, *FILTERS, flags.JSON])
def export(
    format: str | None = None, output: str | None = None, json: bool = False, **filters: Any
) -> int:
    """Write stored runs as a table for a paper, or in another tool's format.

    \b
      spbench export -label scaling -format latex -output table.tex
      spbench export -format bencher-v0 -output bencher.json

    github-action-benchmark takes either higher or lower to be better for a whole file, so give it
    one file of each kind:

    \b
      spbench export -format github-action -metric throughput -output bigger.json
      spbench export -format github-action -metric p99 -output smaller.json
    """
    from json import loads

    from spbench._ui.tables import print_json

    options = {flag.key: filters.pop(flag.key) for flag in EXPORT if flag.key in filters}
    if format == "bencher":
        say(
            "-format bencher is bencher-v1, which a Bencher project refuses until it is switched "
            "to that version. By default, Bencher takes -format bencher-v0."
        )
    if format == "classic" and not options:
        from spbench._analysis.export.classic import write_logs

        runs = chosen_runs(**filters)
        for path in write_logs(runs, Path(output or "log"), runs.source):
            tell_of(path, json)
        return 0
    in_lines = json and not output
    if in_lines and format in _NOT_JSON:
        raise UsageError(f"-json and -format {format} both want standard output. Add -output.")
    name = format or ("json" if in_lines else "csv")
    text = plots.export(chosen_runs(**filters), name, output=output, **options)
    if output:
        tell_of(Path(output), json)
    elif in_lines:
        print_json(value if isinstance(value := loads(text), list) else [value])
    else:
        # The output is UTF-8 in any locale.
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.flush()
    return 0
