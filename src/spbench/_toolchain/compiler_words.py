"""Finds the paths in a compiler's arguments, and makes them absolute."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

_WITH_A_PATH = ("-isystem", "-iquote", "-idirafter", "-include", "-I", "-L")


def _joined(words: Iterable[str]) -> Iterator[str]:
    """`-I x` becomes `-Ix`, so that each word stands alone."""
    rest = iter(words)
    for word in rest:
        yield word + next(rest, "") if word in (*_WITH_A_PATH, "-l") else word


def split_path(word: str) -> tuple[str, str]:
    """The argument's option and path. A file has no option, and a plain flag has no path."""
    for option in _WITH_A_PATH:
        if word.startswith(option):
            return option, word.removeprefix(option)
    is_file = "/" in word or word.endswith((".a", ".o", ".so", ".cpp", ".cc", ".c"))
    return ("", word) if is_file and not word.startswith(("-", "`")) else (word, "")


def absolute_words(words: Iterable[str], folder: Path) -> tuple[str, ...]:
    found = []
    for option, path in map(split_path, _joined(words)):
        place = os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111
        searched_for = option == "-include" and not os.path.exists(place)  # noqa: PTH110
        found.append(option + (place if path and not searched_for else path))
    return tuple(found)
