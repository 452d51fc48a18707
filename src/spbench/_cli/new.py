"""The commands that add something of the user's own."""

import shlex
from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._model.flags import Flag
from spbench._model.run_spec import SETTINGS
from spbench._planning.options import EXEC_BY_KEY
from spbench._util import values
from spbench._util.errors import UsageError


def _as_command(value: object) -> str:
    return shlex.join(values.command(value))


_NEW = (
    Flag(
        "ppi", "NAME", "The new PPI's name. With -benchmark, the PPI to write it in [threads].", str
    ),
    Flag(
        "benchmark bench",
        "NAME",
        "Make one benchmark with this name, in place of a PPI. It needs -app.",
        str,
    ),
    Flag(
        "app",
        "NAME",
        "The application that the benchmark runs, unless `exec -app` names another.",
        str,
    ),
    Flag("from", "NAME", "Start from a copy of this benchmark or PPI.", str),
    Flag("nsources", None, "Start from code that reads several sources."),
    Flag(
        "program",
        "CMD",
        "Write no C++, and keep this command under the name, to be measured as `exec "
        "-program` does.",
        _as_command,
    ),
    Flag(
        "build",
        "CMD",
        "With -program, a command that builds the program before it is measured.",
        _as_command,
    ),
    *(SETTINGS[name] for name in ("transport", "match", "ready")),
)


@parsed_command("new", [*_NEW, flags.JSON])
def new(
    ppi: str | None = None,
    benchmark: str | None = None,
    app: str | None = None,
    from_: str | None = None,
    nsources: bool = False,
    json: bool = False,
    **of_program: str,
) -> int:
    """Start a PPI or a benchmark of your own: one file that already works.

    It goes under spbench-own/, in SPBENCH_HOME or else the current folder.

    \b
      spbench new -ppi mine -from bzip2_tbb_farm      # bzip2_mine, lane_mine, ...
      spbench new -benchmark my_farm -app bzip2 -ppi tbb
      spbench new -ppi filter -program 'python3 filter.py --workers {nthreads}'
    """
    from spbench._catalog.authoring.create import new_benchmark, new_program
    from spbench._catalog.built_in import example_app
    from spbench._ui.progress import say

    if of_program:
        if "program" not in of_program or from_ or nsources or bool(ppi) == bool(benchmark):
            raise UsageError(
                "a program is kept with `new -ppi NAME -program CMD`, which also takes -app, "
                "-build, -transport, -match and -ready."
            )
        source, added = new_program(ppi or benchmark or "", app, of_program)
        _tell_of(source, added, json)
        say(f"Try: spbench exec -bench {added[0]}" + ", with -input for your own lines" * (not app))
        return 0
    source, added = new_benchmark(benchmark, app, ppi, from_, nsources)
    _tell_of(source, added, json)
    example = next((each for each in added if each.startswith(f"{example_app()}_")), added[0])
    say(f"Try: spbench exec -bench {example} -test-result")
    return 0


def _tell_of(source: object, added: Sequence[str], as_json: bool) -> None:
    from spbench._ui.tables import print_json

    if as_json:
        print_json([{"path": str(source), "benchmarks": list(added)}])
    else:
        print(source)


_ABOUT = (
    Flag(
        "operators",
        "NAME...",
        "Start a chain with its own source and sink, and with these operators in order [Work].",
        values.names,
        repeatable=True,
        variadic=True,
    ),
    Flag("steps", None, "Start a chain of typed steps: map, filter, keyed state and flat_map."),
    Flag("query", None, "Start a window query, which gathers records in windows of time."),
    Flag(
        "pipeline",
        None,
        "Start a pipeline of transforms that may branch and join, for the PPI epochs.",
    ),
    Flag("name", "TEXT", "A longer name to keep with the application.", values.label),
    Flag(
        "description", "TEXT", "What the application does, for `spbench list-apps`.", values.label
    ),
    Flag("notes", "TEXT", "Any other text to keep with the application.", str),
)


@parsed_command(
    "new-app",
    [*_ABOUT, flags.JSON],
    required=[Flag("app", "NAME", "The new application's name.", str)],
)
def new_app(
    app: str,
    operators: Sequence[str] = (),
    steps: bool = False,
    query: bool = False,
    pipeline: bool = False,
    name: str | None = None,
    json: bool = False,
    **about: str,
) -> int:
    """Start an application of your own: a chain of operators, or a window query.

    \b
      spbench new-app -app orders -steps
      spbench new-app -app logs -operators Parse Enrich Format
      spbench new-app -app sensors -query
    """
    from spbench._catalog.authoring.create import new_application
    from spbench._catalog.registry import registry
    from spbench._model.registry import Form
    from spbench._ui.progress import say

    if steps + query + pipeline + bool(operators) > 1:
        raise UsageError(
            "-steps, -operators, -query and -pipeline start four kinds of application. Give one."
        )
    form: Form = "query" if query else "pipeline" if pipeline else "chain"
    names = () if steps else operators or ["Work"]
    source = new_application(app, names, {"title": name, **about}, form)
    added = [each for each in registry().benchmarks() if each.app == app]
    _tell_of(source, [each.name for each in added], json)
    first = next(each.name for each in added if each.replicates)
    say(f"Try: spbench exec -bench {first} -nthreads 2 -test-result")
    return 0


_IMPORT = (
    Flag("benchmark bench", "NAME", "Import the one benchmark under this name.", str),
    Flag("prefix", "TEXT", "Put this text before each imported benchmark's name.", str),
)


@parsed_command("import", [*_IMPORT, flags.JSON], arguments=["folder"])
def import_(folder: str, benchmark: str | None = None, prefix: str = "", json: bool = False) -> int:
    """Add the SPBench benchmark in FOLDER, or every one below it.

    The benchmarks' files are neither moved nor changed, and nothing is built or run yet.
    """
    from spbench._catalog.authoring.importer import import_classic
    from spbench._catalog.registry import registry
    from spbench._cli.list import print_benchmarks
    from spbench._ui.progress import say

    done = import_classic(folder, benchmark, prefix)
    for notice in done.notices:
        say(notice)
    if added := [registry().by_name[name] for name in done.names if name in registry().by_name]:
        print_benchmarks(added, json)
    faults = [registry().faults[name] for name in done.names if name in registry().faults]
    if errors := dict.fromkeys(done.errors + faults):
        raise UsageError("\n".join(errors))
    return 0


_INPUT = (
    Flag("id", "NAME", "The id that you will give to -input.", str),
    Flag("app", "NAME", "The application that reads the input.", str),
    Flag(
        "input-string input",
        "PATH",
        "The input's file or folder. Further paths in the same quotes go to the application's "
        "parameters that take a path.",
        str,
    ),
)
_MORE = (
    Flag("md5", "HEX", "The MD5 of the right output, which -test-result then checks.", str),
    EXEC_BY_KEY["param"],
)


@parsed_command("new-input", _MORE, required=_INPUT)
def new_input(
    id: str,
    app: str,
    input_string: str,
    md5: str | None = None,
    param: dict[str, object] | None = None,
) -> int:
    """Give a file of your own an id for -input."""
    from spbench._catalog.authoring.input_ids import add_input
    from spbench._catalog.registry import registry
    from spbench._catalog.selection import one_application
    from spbench._ui.progress import say

    app = one_application(app)
    if md5 and registry().applications[app].writes_video:
        say("-md5 is not kept: a video's bytes depend on its codec. -test-result compares pixels.")
        md5 = None
    print(f"{app} {id} is {add_input(app, id, input_string, md5, param or {})}")
    return 0
