"""What a classic benchmark's source asks for, found by reading it and the user's own headers."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spbench._util.errors import UsageError, describe

APP_HEADERS = {
    "bzip2.hpp": "bzip2",
    "lane_detection.hpp": "lane",
    "person_recognition.hpp": "person",
    "ferret.hpp": "ferret",
}
_COMMENT_OR_TEXT = re.compile(
    r"""(^[ \t]*\#[ \t]*include[ \t]*[<"][^>"\n]*[>"])|//[^\n]*|/\*.*?\*/"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""",
    re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(
    r'^[ \t]*#[ \t]*(if|endif|include)\w*[ \t]*(?:([<"])([^>"\n]*))?', re.MULTILINE
)
_SOURCE_OBJECTS = re.compile(r"(?<!<)\b(Source(?:_d)?)\s+(\w[^;]*);")
_SOURCES_MADE = re.compile(r"\b(?:new\s+|make_\w+\s*<\s*)(?:spb::)?(Source(?:_d)?)\b")
_MAX_FILES = 300  # The first files of a large library are enough to tell what it needs.


@dataclass(frozen=True)
class Scan:
    code: str  # Comments and strings are removed.
    included: list[str]  # This has every header that any of the files names.
    lacking: list[str]  # The source always includes these headers, and the user has none of them.

    def includes(self, pattern: str) -> bool:
        return any(re.match(pattern, each) for each in self.included)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.code))

    @property
    def app_header(self) -> str | None:
        return next((each for each in self.included if each in APP_HEADERS), None)

    @property
    def nsources(self) -> int:
        """The number of sources, or 0 for the one static source. A list of them counts as two."""
        if not self.has(r"(\.|->)\s*getItem\s*\("):
            return 0
        counts = Counter[str](_SOURCES_MADE.findall(self.code))  # A run uses only one kind.
        for kind, declared in _SOURCE_OBJECTS.findall(self.code):
            while (bare := re.sub(r"\([^()]*\)|\{[^{}]*\}", "", declared)) != declared:
                declared = bare
            for each in declared.split(",") if not re.search(r"[(){]", declared) else ():
                size = re.search(r"\[\s*(\d+)\s*\]", each)
                counts[kind] += int(size[1]) if size else 1 + ("[" in each)
        in_a_list = self.has(r"\b(vector|deque|list|array)\s*<[^;]*\bSource\b")
        return max([1 + in_a_list, *counts.values()])


def _code_of(file: Path) -> str:
    try:
        text = file.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise UsageError(f"cannot read {file}: {describe(error)}.") from None
    return _COMMENT_OR_TEXT.sub(lambda match: match[1] or " ", text)


def scan(source: Path, folders: Sequence[Path]) -> Scan:
    """Reads the source, and the headers that it includes from its own folder or from `folders`."""
    files, codes, included, lacking = [source], [], [], []
    for file in files:
        codes.append(_code_of(file))
        depth = 0
        for directive, quote, name in _DIRECTIVE.findall(codes[-1]):
            depth += {"if": 1, "endif": -1}.get(directive, 0)
            if directive != "include" or not name:
                continue
            included.append(name)
            if name in APP_HEADERS:
                continue
            places = (each / name for each in [*[file.parent] * (quote == '"'), *folders])
            found = next(filter(os.path.isfile, places), None)
            if found is None and file is source and depth == 0:
                lacking.append(name)
            elif found and (found := found.resolve()) not in files and len(files) < _MAX_FILES:
                files.append(found)
    return Scan("\n".join(codes), included, lacking)
