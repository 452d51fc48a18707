"""From perf's samples to folded stacks: each distinct stack, with its number of samples."""

import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from spbench._execution.profiling.perf import environment, first_words
from spbench._util.errors import SpbenchError

Stacks = Counter[tuple[str, ...]]  # A stack's outermost frame comes first.
IN_KERNEL = "_[k]"  # Other tools for folded stacks also know a kernel's frame by this ending.
_PATIENCE_S = 300
_FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \(((?:/|\[|inlined).*)\)")
_FIRST_OWN_FRAME = "spb::detail::Run::execute"  # The frames outside it are those of Python.


class _Frame(NamedTuple):
    address: str
    symbol: str
    file: str


def unwind(stream: bytes) -> Stacks:
    """Raises SpbenchError if `perf script` fails."""
    return parse(_script(stream, "--inline"), _script(stream, "--no-inline"))


def _script(stream: bytes, option: str) -> str:
    try:
        done = subprocess.run(
            ["perf", "script", "--input=-", "--fields=tid,ip,sym,dso", option],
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
    return done.stdout.decode(errors="replace")


def parse(with_inlined: str, without_inlined: str) -> Stacks:
    """Reads what `perf script` prints of the same samples, with and without inlined functions."""
    pairs = zip(_samples(with_inlined), _samples(without_inlined), strict=False)
    samples = [[x for frame in _merge(*each) if (x := _name(*frame))] for each in pairs]
    plain = _demangled({name for each in samples for name in each if name.startswith("_Z")})
    return Counter(_tidy([plain.get(name, name) for name in reversed(each)]) for each in samples)


def _samples(script: str) -> list[list[_Frame]]:
    """Each sample has a line with its thread, and then a line for each frame, innermost first."""
    samples: list[list[_Frame]] = []
    for line in script.splitlines():
        if (frame := _FRAME.fullmatch(line)) and samples:
            samples[-1].append(_Frame(*frame.groups()))
        elif line.strip().isdigit():
            samples.append([])
    return samples


def _merge(with_inlined: list[_Frame], called: list[_Frame]) -> Iterator[_Frame]:
    """Gives each function that was called the name of its symbol.

    Where something was inlined into a function, perf names it from the debugging information,
    which may lack its scope. One function would then have two names.
    """
    by_address = {frame.address: frame for frame in called}
    for address, group in groupby(with_inlined, lambda frame: frame.address):
        *inlined, outermost = group
        yield from inlined
        yield by_address.get(address, outermost)


def _name(address: str, symbol: str, file: str) -> str | None:
    """A frame has no name if its address is not in code, as where the unwinding went astray."""
    if file in ("[unknown]", "[stack]", "[heap]"):
        return None
    known = symbol != "[unknown]"
    name = symbol.partition("@")[0] if known else f"[{PurePath(file).name.strip('[]')}]"
    return name.replace(";", ",") + IN_KERNEL * (int(address, 16) >> 63)


def _demangled(symbols: Iterable[str]) -> dict[str, str]:
    """Some distributions build perf without a demangler."""
    if listed := list(symbols):
        with suppress(OSError, subprocess.CalledProcessError, ValueError):
            names = subprocess.check_output(["c++filt", "-p"], input="\n".join(listed), text=True)
            return dict(zip(listed, names.splitlines(), strict=True))
    return {}


def _tidy(frames: list[str]) -> tuple[str, ...]:
    """Leaves out the outermost frames, and joins neighbours of which only the library is known."""
    if _FIRST_OWN_FRAME in frames:
        frames = frames[frames.index(_FIRST_OWN_FRAME) :]
    elif frames and frames[0] in ("clone", "clone3"):  # Only some of a thread's stacks reach this.
        frames = frames[1:]
    kept: list[str] = []
    for name, repeats in groupby(frames):
        kept += [name] if name.startswith("[") else repeats
    return tuple(kept) or ("[unknown]",)


def to_folded(stacks: Stacks) -> bytes:
    return "".join(f"{';'.join(x)} {count}\n" for x, count in sorted(stacks.items())).encode()
