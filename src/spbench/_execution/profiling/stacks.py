"""From perf's samples to folded stacks: each distinct stack, with its number of samples."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath

from spbench._execution.profiling.perf import environment, first_words
from spbench._util.errors import SpbenchError

Stacks = Counter[tuple[str, ...]]  # A stack's outermost frame comes first.
IN_KERNEL = "_[k]"  # Other tools for folded stacks also know a kernel's frame by this ending.
_PATIENCE_S = 300
_FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \(((?:/|\[|inlined).*)\)")
_FIRST_OWN_FRAME = "spb::detail::Run::execute"  # The frames outside it are those of Python.


def unwind(stream: bytes) -> Stacks:
    """Raises SpbenchError if `perf script` fails."""
    command = ["perf", "script", "--input=-", "--fields=tid,ip,sym,dso", "--inline"]
    try:
        done = subprocess.run(
            command,
            input=stream,
            env=environment(),
            capture_output=True,
            timeout=_PATIENCE_S,
            process_group=0,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise SpbenchError(f"`perf script` did not finish in {_PATIENCE_S} s") from None
    if done.returncode != 0:
        raise SpbenchError(f"`perf script` failed ({first_words(done.stderr)})")
    return parse(done.stdout.decode(errors="replace"))


def parse(script: str) -> Stacks:
    """Reads what `perf script` prints: for each sample a line, and then a line for each frame."""
    samples: list[list[str]] = []
    for line in script.splitlines():
        if (frame := _FRAME.fullmatch(line)) and samples:
            samples[-1].append(_name(*frame.groups()))
        elif line.strip().isdigit():
            samples.append([])
    plain = _demangled({name for each in samples for name in each if name.startswith("_Z")})
    return Counter(_tidy([plain.get(name, name) for name in reversed(each)]) for each in samples)


def _name(address: str, symbol: str, file: str) -> str:
    if symbol != "[unknown]":
        name = symbol.partition("@")[0].replace(";", ",")
    elif file.startswith("/"):
        name = f"[{PurePath(file).name}]".replace(";", ",")
    else:
        name = file if file.startswith("[") else symbol
    in_kernel = int(address, 16) >> 63 and file != "[unknown]"
    return name + IN_KERNEL if in_kernel else name


def _demangled(symbols: Iterable[str]) -> dict[str, str]:
    """Some distributions build perf without a demangler."""
    if listed := list(symbols):
        with suppress(OSError, subprocess.CalledProcessError, ValueError):
            names = subprocess.check_output(["c++filt", "-p"], input="\n".join(listed), text=True)
            return dict(zip(listed, names.splitlines(), strict=True))
    return {}


def _tidy(frames: list[str]) -> tuple[str, ...]:
    """Leaves out Python's frames, and joins neighbours of which only the library is known."""
    if _FIRST_OWN_FRAME in frames:
        frames = frames[frames.index(_FIRST_OWN_FRAME) :]
    kept: list[str] = []
    for name, repeats in groupby(frames):
        kept += [name] if name.startswith("[") else repeats
    return tuple(kept) or ("[unknown]",)


def to_folded(stacks: Stacks) -> bytes:
    return "".join(f"{';'.join(x)} {count}\n" for x, count in sorted(stacks.items())).encode()
