"""Reads the manual's pages, and runs their code blocks as a reader would.

A `console` block has commands after `$ `, each followed by its output. An `sh` block has only
commands, and a `python` block is a script. A block with `file=NAME` after its language is a file
that the reader saves. A block with `not-run` there needs another machine, or an address.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

from support import ROOT

TAUGHT = [ROOT / "README.md", ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
_BLOCK = re.compile(r"^ *```(\w*)([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_PROMPT = re.compile(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n", re.MULTILINE)


class Step(NamedTuple):
    command: str
    shown: str = ""


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def prose(page):
    """The page without its code blocks."""
    return _BLOCK.sub("", page.read_text())


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    titles = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def steps_of(page):
    for language, marks, text in _BLOCK.findall(page.read_text()):
        if "not-run" in marks:
            continue
        if file := re.search(r"file=(\S+)", marks):
            yield Step(f"printf %s {shlex.quote(text)} > {file[1]}")
        elif language == "python":
            yield Step(shlex.join([sys.executable, "-c", text]))
        elif language == "sh":
            yield from map(Step, re.findall(r"(?:.*\\\n)*.+", text))
        elif language == "console":
            _, *parts = _PROMPT.split(text)
            yield from map(Step, parts[::2], parts[1::2])


def _prepare(page, folder):
    """Makes what the page says that its reader already has."""
    if page.name == "move-from-spbench.md":
        shutil.copytree(
            ROOT / "tests/classic/benchmarks/bzip2", folder / "SPBench/benchmarks/bzip2"
        )
    if page.name == "README.md":
        shutil.copytree(ROOT / "examples/repository", folder, dirs_exist_ok=True)
        slower = (
            "s/<charconv>/<sstream>/; "
            "s/std::from_chars.*/std::istringstream(std::string(last)) >> status;/"
        )
        yield "git init -q -b main && git add . && git commit -qm First"
        yield f"git switch -qc change && sed -i '{slower}' include/logs/parse.hpp"
        yield "git commit -qam Second"
    (folder / "spbench").symlink_to(ROOT / "spbench")
    (folder / "examples").symlink_to(ROOT / "examples")


def follow(page, place):
    """Runs the page's steps in one shell, in a new folder. Returns each step with its outcome."""
    folder, logs, steps = place / "reader", place / "logs", list(steps_of(page))
    folder.mkdir()
    logs.mkdir()
    script = list(_prepare(page, folder))
    for number, step in enumerate(steps):
        log = logs / str(number)
        script.append(f"{{ {step.command}\n}} >{log}.out 2>{log}.err")
        script.append(f"code=$?; echo $code >{log}.code; (exit $code)")
    identity = {"NAME": "A reader", "EMAIL": "reader@example.com"}
    environment = os.environ | {
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",  # noqa: PTH120
        "GIT_CONFIG_GLOBAL": os.devnull,
        **{f"GIT_{who}_{x}": identity[x] for who in ("AUTHOR", "COMMITTER") for x in identity},
    }
    subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=folder, env=environment, stdin=subprocess.DEVNULL
    )
    texts = (
        [(logs / f"{number}.{kind}").read_text() for kind in ("code", "out", "err")]
        for number in range(len(steps))
    )
    return list(zip(steps, (Outcome(int(x), out, err) for x, out, err in texts), strict=True))
