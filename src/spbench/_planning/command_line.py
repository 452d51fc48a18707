"""Writes parsed options as the command line that would give them."""

import shlex
from collections.abc import Iterator

from spbench._model.flags import Flag, Options
from spbench._planning.options import EXEC
from spbench._util import values
from spbench._util.numbers import show
from spbench._util.values import Auto


def as_typed(value: object) -> str:
    if isinstance(value, Auto):
        return f"auto:{value.cap}" if value.cap else "auto"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return show(value)
    if isinstance(value, str) or (len(members := values.parts(value)) == 1 and members[0] is value):
        return str(value)
    return ",".join(map(as_typed, members))


def _texts(flag: Flag, value: object) -> list[str]:
    """The value's texts, each of which follows the flag once."""
    if isinstance(value, dict):
        return [f"{name}={as_typed(each)}" for name, each in value.items()]
    if flag.variadic:
        return list(values.texts(value))
    return [shlex.join(values.command(value)) if flag.key == "executor" else as_typed(value)]


def flag_words(options: Options) -> Iterator[str]:
    """The words for the options of one configuration that has one source."""
    for flag in (each for each in EXEC if each.key in options):
        name, value = (
            "-bench" if flag.key == "benchmark" else f"-{flag.names[0]}",
            options[flag.key],
        )
        if flag.metavar is None:
            yield from [name] if value else []
            continue
        for text in _texts(flag, value):
            yield from [f"{name}={text}"] if text.startswith("-") else [name, text]


def exec_line(options: Options) -> str:
    return shlex.join(["spbench", "exec", *flag_words(options)])
