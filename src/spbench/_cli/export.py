import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spbench._api import plots
from spbench._cli.command import parsed_command
from spbench._cli.stored import chosen_runs, tell_of
from spbench._model import flags
from spbench._planning.filter_options import FILTERS
from spbench._util import values
from spbench._util.errors import UsageError

_OWN = (
    flags.Flag(
        "format",
        "NAME",
        "csv, json, github-action, bencher, bencher-v0, gbench, hlog or classic [csv].",
        str,
    ),
    flags.names_flag("metric", "The figures, by their columns [by the format]."),
    flags.Flag(
        "output o",
        "FILE",
        "Where to write [standard output, or the folder log for classic].",
        values.path,
    ),
)


@parsed_command("export", [*_OWN, *FILTERS, flags.JSON])
def export(
    format: str | None = None,
    metric: Sequence[str] | None = None,
    output: str | None = None,
    json: bool = False,
    **filters: Any,
) -> int:
    """Write stored runs in another tool's format.

    github-action-benchmark judges a file in one direction, so export its two files apart:

    \b
      spbench export -format github-action -metric throughput -output bigger.json
      spbench export -format github-action -metric p99 -output smaller.json
    """
    from json import loads

    from spbench._ui.tables import print_json

    if format == "classic" and not metric:
        from spbench._analysis.export.classic import write_logs

        runs = chosen_runs(**filters)
        for path in write_logs(runs, Path(output or "log"), runs.source):
            tell_of(path, json)
        return 0
    in_lines = json and not output
    if in_lines and format in ("csv", "hlog"):
        raise UsageError(f"-json and -format {format} both want standard output. Add -output.")
    name = format or ("json" if in_lines else "csv")
    text = plots.export(chosen_runs(**filters), name, metric=metric, output=output)
    if output:
        tell_of(Path(output), json)
    elif in_lines:
        print_json(value if isinstance(value := loads(text), list) else [value])
    else:
        # The output is UTF-8 in any locale.
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.flush()
    return 0
