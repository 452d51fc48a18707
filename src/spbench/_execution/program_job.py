"""What the harness is told of another program, or of the other end of a query that is served."""

import configparser
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spbench._model.endpoints import BY_ORDER, LOOPBACK, connect_to, listen_at
from spbench._model.registry import Benchmark
from spbench._model.run_spec import RunSpec
from spbench._util.errors import UsageError, describe

_STARTUP_S, _IDLE_S, _MATCH_WINDOW = 60, 10, 1_000_000
_NTHREADS = "{nthreads}"
_SECRET_KEY = re.compile(r"password|secret|jaas|key\.pem|oauthbearer\.config")
_MOST_CONFIG_BYTES = 1 << 20


def folder_of(spec: RunSpec, benchmark: Benchmark) -> Path:
    """The folder in which the program starts."""
    own = benchmark.adapter.program
    return Path(own.folder if own else spec.program_folder or ".")


def kafka_properties(file: str | None) -> dict[str, str]:
    """The lines NAME=VALUE of the file. No message quotes a line, since it may have a password."""
    if not file:
        return {}
    parser = configparser.ConfigParser(
        interpolation=None, strict=False, comment_prefixes=("#", "!")
    )
    try:
        if Path(file).stat().st_size > _MOST_CONFIG_BYTES:
            raise UsageError(f"-kafka-config {file}: it is larger than 1 MB.")
        lines = Path(file).read_text(encoding="utf-8-sig").splitlines()
        parser.read_file(["[kafka]", *map(str.strip, lines)])
    except OSError as error:
        raise UsageError(f"-kafka-config {file}: it cannot be read: {describe(error)}.") from None
    except UnicodeError:
        raise UsageError(f"-kafka-config {file}: it is not UTF-8 text.") from None
    except configparser.ParsingError as error:
        line = error.errors[0][0] - 1
        raise UsageError(f"-kafka-config {file}, line {line}: it is not NAME=VALUE.") from None
    found = {name: x for section in parser.sections() for name, x in parser[section].items()}
    for name in (name for name, value in found.items() if re.fullmatch(r"([\"']).*\1", value)):
        raise UsageError(
            f"-kafka-config {file}: the value of {name} is in quotes, which Kafka would take for "
            "a part of it. Remove them."
        )
    return found


def secrets_in(properties: Mapping[str, str]) -> list[str]:
    return [value for name, value in properties.items() if value and _SECRET_KEY.search(name)]


def _command(spec: RunSpec) -> list[str]:
    """Only known names are replaced, so that the braces of awk or jq stay as they are."""
    known = {f"{{{name}}}": value for name, value in spec.params.items()}
    known[_NTHREADS] = str(spec.nthreads)
    filled = (re.sub(r"\{\w+\}", lambda x: known.get(x[0], x[0]), each) for each in spec.program)
    return [*filled, *spec.user_args]


def _tcp(spec: RunSpec) -> dict[str, Any]:
    places = listen_at(spec.listen) if spec.listen else []
    if not spec.connect:
        first, *places = places or [(LOOPBACK, 0)]
    host = places[0][0] if places else LOOPBACK if spec.connect else first[0]
    return {
        "listen": None if spec.connect else first,
        "connect": connect_to(spec.connect) if spec.connect else None,
        "listen_output": next(iter(places), (host, 0) if spec.program else None),
        "awaits_output_connection": bool(places) or any("{output_" in x for x in spec.program),
    }


def _kafka(spec: RunSpec, is_query: bool, is_served: bool) -> dict[str, Any]:
    name = f"spbench-{os.urandom(8).hex()}"
    fresh = (f"{name}-in", f"{name}-out") if spec.program else (name, name)
    send, receive = spec.topics.split(",") if spec.topics else fresh
    if is_served:
        send, receive = receive, send
    return {
        **{"brokers": spec.brokers, "send_topic": send, "receive_topic": receive},
        **{"makes_topics": not spec.topics, "needs_order": spec.match == BY_ORDER},
        **{"marks_end": is_query, "kafka_properties": kafka_properties(spec.kafka_config)},
    }


def program_job(
    spec: RunSpec, benchmark: Benchmark, plugin: str, is_served: bool = False
) -> dict[str, Any]:
    """`plugin` is the library that has the transport. csrc/bindings/programs.cpp reads the keys."""
    job: dict[str, Any] = {
        "plugin": plugin,
        "transport": spec.transport,
        "command": _command(spec) if spec.program else [],
        "folder": str(folder_of(spec, benchmark)),
        "reads_nthreads": any(_NTHREADS in word for word in spec.program),
        "ready": spec.ready or "",
        "match": spec.match or "",
        "match_window": spec.match_window or _MATCH_WINDOW,
        "startup_s": spec.startup_timeout_s or _STARTUP_S,
        "idle_s": spec.idle_timeout_s or _IDLE_S,
        "kafka_properties": {},
        **dict.fromkeys(("listen", "connect", "listen_output")),
        **dict.fromkeys(("brokers", "send_topic", "receive_topic"), ""),
        **dict.fromkeys(("awaits_output_connection", "makes_topics", "reads_from_start"), False),
        **dict.fromkeys(("needs_order", "marks_end"), False),
        **dict.fromkeys(("input_descriptor", "output_descriptor"), -1),
    }
    if spec.transport == "kafka":
        return job | _kafka(spec, bool(benchmark.application.query), is_served)
    return job | _tcp(spec) if spec.transport == "tcp" else job
