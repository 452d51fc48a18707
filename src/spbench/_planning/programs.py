"""The runs of another program: which benchmark they are, and which flags go together."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from spbench._catalog.built_in import built_in
from spbench._catalog.registry import registry, reread_own
from spbench._catalog.selection import match_names
from spbench._model import flags
from spbench._model.endpoints import BY_ORDER, NO_MATCHING, listen_at
from spbench._model.flags import Options, parse_values
from spbench._model.registry import Benchmark
from spbench._model.run_spec import SETTINGS
from spbench._util.errors import UsageError

# Each of these flags is for one transport, and implies it.
_TRANSPORT_OF = {"listen": "tcp", "connect": "tcp"}
_TRANSPORT_OF |= dict.fromkeys(("brokers", "topics", "kafka_config"), "kafka")
_STARTS = ("program", "transport", *_TRANSPORT_OF)
_KEYS = (*_STARTS, "match", "match_window", "ready", "startup_timeout", "idle_timeout")
_SHELL_WORDS = ("|", "||", "&&", ";", "&", ">", ">>", "<", "2>", "2>&1")
_SECRET_NAME = r"(password|secret|jaas\.config)"
_SECRET = re.compile(rf"""(?i)(^|\s)-\S*{_SECRET_NAME}(\s|$)|{_SECRET_NAME}["']?\s*[=:]""")


def _flag(key: str) -> str:
    return "-" + key.replace("_", "-")


def _transport(options: Options) -> str:
    implied = (transport for key, transport in _TRANSPORT_OF.items() if key in options)
    return str(options.get("transport") or next(implied, "pipe"))


def selection(options: Options) -> list[tuple[str, ...]]:
    """The values of -bench, -app and -ppi. The flags of a program choose its benchmark."""
    benchmarks, apps, ppis = (options.get(flag.key, ()) for flag in flags.SELECTION)
    roles = built_in().roles
    is_asked = ppis or not options.keys().isdisjoint(_STARTS)
    if benchmarks or not is_asked or set(ppis) - {roles.program_ppi}:
        return [benchmarks, apps, ppis]
    reread_own()
    known, ending = registry(), f"{roles.program_ppi}_{_transport(options)}"
    named = match_names("-app", apps or [roles.lines_app], known.applications)
    if not (found := [name for app in named if (name := f"{app}_{ending}") in known.by_name]):
        queries = ", ".join(name for name, each in known.applications.items() if each.query)
        raise UsageError(
            f"-app {named[0]}: a program gets the lines of -input, or the records of a query: "
            f"{queries}."
        )
    return [tuple(found), (), ()]


def with_defaults(benchmark: Benchmark, options: Options) -> Options:
    """The options with all that a program's run needs. Raises UsageError if they do not fit."""
    if not benchmark.adapter.runs_a_program:
        for key in (key for key in _KEYS if key in options):
            raise UsageError(f"{_flag(key)} is for another program, and {benchmark.name} is none.")
        return options
    given, own = options, benchmark.adapter.program
    if own:
        if "program" in given:
            raise UsageError(f"-program: {benchmark.name} has its own. Give one of the two.")
        usual = {
            k: x for k, x in own.settings.items() if k != "match" or not benchmark.application.query
        }
        options = (
            parse_values(usual, [SETTINGS[key] for key in usual]) | given | {"program": own.command}
        )
    if given.get("transport", benchmark.pattern) != benchmark.pattern:
        raise UsageError(
            f"-transport {given['transport']}: {benchmark.name} uses {benchmark.pattern}."
        )
    options = options | {"transport": benchmark.pattern}
    if not benchmark.application.query:
        options.setdefault("match", BY_ORDER)
    if "kafka_config" in options:
        options["kafka_config"] = str(Path(options["kafka_config"]).expanduser().absolute())
    _check_transport(options)
    _check_matching(benchmark, options)
    if "program" in options:
        _check_command(benchmark, options)
    elif "ready" in options:
        raise UsageError("-ready reads what -program prints, and there is none.")
    return options


def _check_transport(options: Options) -> None:
    transport, has_program = options["transport"], "program" in options
    for key, its_own in _TRANSPORT_OF.items():
        if key in options and its_own != transport:
            raise UsageError(f"{_flag(key)} is for -transport {its_own}, and this is {transport}.")
    if transport == "pipe" and not has_program:
        raise UsageError(
            "a pipe needs -program. For an engine that runs already, use tcp or kafka."
        )
    places = listen_at(options["listen"]) if "listen" in options else []
    is_findable = (places or "connect" in options) and all(port for _, port in places)
    if transport == "tcp" and not (has_program or is_findable):
        raise UsageError("an engine that runs already needs -listen PORT, or -connect ADDRESS.")
    if "connect" in options and len(places) > 1:
        raise UsageError("with -connect, -listen is the one port for the program's output.")
    if transport == "kafka" and "brokers" not in options:
        raise UsageError("-transport kafka needs -brokers HOST:PORT.")


def _check_matching(benchmark: Benchmark, options: Options) -> None:
    how = options.get("match")
    if benchmark.application.query:
        if how:
            raise UsageError(
                f"-match: the results of {benchmark.app} are matched by their windows."
            )
    elif options.get("test_result"):
        raise UsageError(
            "-test-result compares with the sequential run of a query, which -app names. For "
            "lines, keep the answers with -output, and check them yourself."
        )
    if "match_window" in options and how in (None, BY_ORDER, NO_MATCHING):
        raise UsageError("-match-window is for -match with a regular expression.")
    if how == NO_MATCHING and options["transport"] == "kafka":
        raise UsageError(
            "-match none does not go with kafka, where only answers show that a program has read "
            "its input."
        )


def _check_command(benchmark: Benchmark, options: Options) -> None:
    first, own = options["program"][0], benchmark.adapter.program
    if options["transport"] == "kafka" and any(map(_SECRET.search, options["program"])):
        raise UsageError(
            "-program: the command is stored with the run, and it seems to have a password. Give "
            "that to the program in a file, or in the environment."
        )
    for word in (each for each in options["program"] if each in _SHELL_WORDS):
        raise UsageError(
            f"-program: no shell reads the command, so {word} would be an argument. Put a pipeline "
            "in a script, or write -program \"sh -c '...'\"."
        )
    is_built = bool(own and own.build)
    place = Path(own.folder if own else Path.cwd(), first) if "/" in first else first
    if not is_built and not shutil.which(place):
        is_file = Path(own.folder if own else "", first).is_file()
        cause = f"write ./{first}" if is_file and "/" not in first else "make it executable"
        advice = f" If you mean that file, {cause}, or name its interpreter first." * is_file
        raise UsageError(f"-program: there is no command {first} to run.{advice}")


def notices(benchmark: Benchmark, options: Options) -> Iterator[str]:
    is_alone = not (benchmark.adapter.program or options.keys() & {"program", "topics"})
    if benchmark.adapter.runs_a_program and benchmark.pattern == "kafka" and is_alone:
        yield "With no -program or -topics, each line is its own answer, so this times the broker."
