"""Writes the manual's pages of commands and of Python functions, from their help and docstrings.

.venv/bin/python scripts/reference.py
"""

import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

import spbench
from spbench._cli.command import shown_flags
from spbench._cli.help_sections import in_sections
from spbench._cli.main import SECTIONS
from spbench._model.flags import Flag
from spbench._planning.options import EXEC

FOLDER = Path(__file__).resolve().parents[1] / "docs/reference"
_GENERATED = "<!-- scripts/reference.py writes this page. Change the source, and run that. -->"
_MOST_REPEATED = 20  # A command with more of exec's flags than this refers to exec for them.
_COMMANDS = """# Commands

This page has the same text as `spbench COMMAND -h`. Flags take one dash or two, and their defaults
are in [brackets]. With `-json`, standard output has one JSON object on each line, and nothing else.
Progress, warnings and errors always go to standard error. [Making runs](runs.md) has the rules
behind the flags of `exec`, and the [exit codes](runs.md#failures-and-exit-codes)."""
_PYTHON = """# Python

The names on this page, and `spbench.__version__`, are public. Everything that starts with an
underscore may change. In a clone, `.venv/bin/python` can import `spbench`.

```python
import spbench

runs = spbench.run("bzip2_tbb_farm", nthreads=[1, 2], items=20, repeat=3)  # a pandas DataFrame
print(spbench.summarize(runs))  # with confidence intervals
spbench.plot(runs, output="scaling.pdf")
```

`**options` stands for [the flags of `exec`](commands.md#exec), with underscores for dashes. Each is
a typed keyword, which editors complete, and a [list](runs.md#lists) makes a run for each value.
`runs` is a DataFrame of [runs](results.md#columns), one of its rows, or the path of a results
folder, which by default is `results`. What a command prints as a warning is a Python warning."""


def _as_markdown(text: str, language: str) -> str:
    """Paragraphs that are indented are examples."""
    paragraphs = inspect.cleandoc(text).replace("\b\n", "").split("\n\n")
    return "\n\n".join(
        f"```{language}\n{textwrap.dedent(each)}\n```" if each.startswith(" ") else _escaped(each)
        for each in paragraphs
    )


def _escaped(text: str) -> str:
    return re.sub(r"`[^`]*`|[*<]", lambda x: x[0] if len(x[0]) > 1 else f"\\{x[0]}", text)


def _table(title: str, flags: Sequence[Flag]) -> str:
    rows = ((f"`{flag.usage}`", _escaped(flag.help)) for flag in flags)
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows)
    return "\n".join([f"| {title} | Meaning |", "|---|---|", *(f"| {x} |" for x in lines)])


def _command(command: click.Command) -> Iterator[str]:
    yield f"### {command.name}"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    if names := [
        x.human_readable_name if x.required else f"[{x.human_readable_name}]" for x in arguments
    ]:
        yield f"`spbench {command.name} {' '.join(names)}`"
    yield _as_markdown(command.help or "", "sh")
    flags = shown_flags(command)
    own = [flag for flag in flags if flag not in EXEC]
    if command.name != "exec" and len(flags) - len(own) > _MOST_REPEATED:
        yield f"Its other flags are those of [`exec`](#exec).\n\n{_table('Options', own)}"
    else:
        yield from (_table(title, some) for title, some in in_sections(flags).items())


def commands() -> Iterator[str]:
    yield _COMMANDS
    for title, some in SECTIONS.items():
        yield f"- **{title}:** " + ", ".join(f"[`{x.name}`](#{x.name})" for x in some)
    for title, some in SECTIONS.items():
        yield f"## {title}"
        for command in some:
            yield from _command(command)


def _signature(name: str) -> str:
    signature = inspect.signature(getattr(spbench, name))
    parameters = [x.replace(annotation=x.empty) for x in signature.parameters.values()]
    of_exec = [x for x in parameters if x.name in {flag.key for flag in EXEC} - {"results"}]
    if len(of_exec) > _MOST_REPEATED:
        parameters = [x for x in parameters if x not in of_exec or x.kind != x.KEYWORD_ONLY]
    text = f"spbench.{name}{inspect.Signature(parameters)}".replace("Ellipsis", "...")
    return textwrap.fill(text, 100, subsequent_indent="    ", break_on_hyphens=False)


def python() -> Iterator[str]:
    yield _PYTHON
    names = sorted(set(spbench.__all__) - {"__version__"}, key=lambda x: (x[0].isupper(), x))
    yield ", ".join(f"[`{name}`](#{name.lower()})" for name in names)
    for name in names:
        yield f"## {name}"
        if inspect.isfunction(member := getattr(spbench, name)):
            yield f"```text\n{_signature(name)}\n```"
        yield _as_markdown(member.__doc__, "python")


def pages() -> dict[Path, str]:
    return {
        FOLDER / f"{parts.__name__}.md": "\n\n".join([_GENERATED, *parts()]) + "\n"
        for parts in (commands, python)
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
