"""Reads a classic config.json, without the libraries that spbench replaces. It runs nothing."""

import os
import re
import shlex
from pathlib import Path

import msgspec

from spbench._model.registry import OwnBuild
from spbench._toolchain.compiler_words import absolute_words, split_path
from spbench._util.documents import read_document
from spbench._util.errors import UsageError
from spbench._util.structs import Model

FILE = "config.json"
# This matches SPBench's private builds, as folders under libs/ and ppis/ or as pkg-config names.
_REPLACED = re.compile(
    r"(lib)?(opencv|(one)?tbb|fastflow|ff|bzlib|bzip2|gsl|jpeg|upl|ffmpeg|yasm)[-_.\d]*(\.pc)?",
    re.IGNORECASE,
)
_REPLACED_LINKS = re.compile(r"-l(opencv_\w+|tbb\w*|bz2|gsl|gslcblas|jpeg|upl|cass|image)|-static")
_VARIABLE = re.compile(r"\$(?:(\w+)|[{(](\w+)[})])")
_COMMAND = re.compile(r"`([^`]*)`|\$\(shell ([^)]*)\)|\$\$?\(([^)]* [^)]*)\)")
_SHELL_WORDS = {"cd", "export", "source", ".", ":", "set", "if", "for", "while", "case", "{", "!"}


class _ConfigFile(Model, frozen=True, kw_only=True, rename="upper"):
    cxx: str = ""
    cxx_flags: str = ""
    ppi_cxx: str = ""
    ppi_cxx_flags: str = ""
    pre_src_cmd: str = ""
    post_src_cmd: str = ""
    macros: str = ""
    ldflags: str = ""
    pkg_config: dict[str, str] = msgspec.field(default_factory=dict, name="PKG-CONFIG")
    includes: dict[str, str] = {}
    libs: dict[str, str] = {}


def checkout_of(folder: Path) -> Path | None:
    """The SPBench checkout, in which a benchmark sits at benchmarks/<app>/<ppi>/<name>."""
    if len(folder.parents) > 3 and folder.parents[2].name == "benchmarks":
        return folder.parents[3]
    if given := os.environ.get("SPB_HOME"):
        return Path(given).absolute()
    return next((each.parent for each in folder.parents if each.name == "benchmarks"), None)


class _Reader:
    def __init__(self, file: Path, folder: Path) -> None:
        self._file = file
        self._folder = folder
        # Without a checkout, $SPB_HOME is a missing folder, which fails only a build that uses it.
        self._checkout = checkout_of(folder) or folder / "SPB_HOME"
        self.tools: list[str] = []
        self.packages: list[str] = []

    def _expand(self, word: str) -> str:
        """Expands variables. An unknown one is empty, except $ORIGIN, which is the linker's."""
        known = os.environ | {"SPB_HOME": str(self._checkout)}
        return _VARIABLE.sub(lambda m: known.get(m[1] or m[2], m[0] * (m[1] == "ORIGIN")), word)

    def _split(self, key: str, text: str) -> list[str]:
        try:
            return [self._expand(word) for word in shlex.split(text)]
        except ValueError:
            raise UsageError(f"{self._file}: {key} has a quote that is not closed.") from None

    def _is_replaced(self, path: str) -> bool:
        place = Path(os.path.normpath(self._folder / path))
        if not place.is_relative_to(self._checkout):
            return False
        top, name, *_ = (*place.relative_to(self._checkout).parts, "", "")
        return top == "sys" or (top in ("libs", "ppis") and bool(_REPLACED.fullmatch(name)))

    def _keeps(self, word: str) -> bool:
        path = split_path(word)[1]
        if rpath := re.fullmatch(r"-Wl,-{1,2}rpath[,=](.+)", word):
            path = rpath[1]
        return not _REPLACED_LINKS.fullmatch(word) and not (path and self._is_replaced(path))

    def command(self, key: str, text: str) -> str:
        """The command for a shell. It is empty if it asks pkg-config for replaced builds only."""
        program, *rest = self._split(key, text) or [""]
        if Path(program).name == "pkg-config" and not re.search(r"[|;&<>]", text):
            names = [each for each in rest if not each.startswith("-")]
            kept = [x for x in names if not _REPLACED.fullmatch(Path(x).name)]
            kept = [x for x in kept if not ("/" in x and self._is_replaced(x))]
            if not kept:
                return ""
            self.packages += kept
            text = shlex.join([program, *(each for each in rest if each not in names), *kept])
        if re.fullmatch(r"[\w./+-]+", program) and program not in _SHELL_WORDS:
            self.tools.append(program)
        text = text.replace("$(SPB_HOME)", "${SPB_HOME}").strip()
        if "SPB_HOME" in text:
            return f"export SPB_HOME={shlex.quote(str(self._checkout))}; {text}"
        return text

    def words(self, key: str, *texts: str) -> tuple[str, ...]:
        found: list[str] = []
        for text in texts:
            start = 0
            for match in _COMMAND.finditer(text):
                found += self._split(key, text[start : match.start()])
                if command := self.command(key, "".join(filter(None, match.groups()))):
                    found.append(f"`{command}`")
                start = match.end()
            found += self._split(key, text[start:])
        return tuple(filter(self._keeps, absolute_words(filter(None, found), self._folder)))


def _with_option(option: str, text: str) -> str:
    """Puts the option before an entry that is only a folder."""
    return option + text if re.fullmatch(r"[^-`\s]\S*", text) and not _COMMAND.match(text) else text


def read_config(source: Path, folder: Path) -> OwnBuild:
    """The build that the config.json beside `source` asks for. Its paths start at `folder`."""
    file = source.with_name(FILE)
    given, reader = read_document(file, _ConfigFile), _Reader(file, folder)
    compilers = reader.words("CXX", given.cxx), reader.words("PPI_CXX", given.ppi_cxx)
    reader.tools += [each[0] for each in compilers if each]
    cxx = compilers[1] or compilers[0]
    asked = (x if x.lstrip()[:1] in "-`" else f"`{x}`" for x in given.pkg_config.values())
    packages = reader.words("PKG-CONFIG", *asked)
    flags = [
        *(word for word in cxx[1:] if word.startswith("-std=")),
        *reader.words("CXX_FLAGS", given.cxx_flags),
        *reader.words("PPI_CXX_FLAGS", given.ppi_cxx_flags),
        *reader.words("MACROS", given.macros),
        *reader.words("INCLUDES", *(_with_option("-I", each) for each in given.includes.values())),
        *packages,
    ]
    # Each of these two is flags for the compiler, or else a command to run before or after it.
    commands = []
    for key, text in (("PRE_SRC_CMD", given.pre_src_cmd), ("POST_SRC_CMD", given.post_src_cmd)):
        are_flags = text.lstrip().startswith("-")
        flags += reader.words(key, text) if are_flags else ()
        commands.append("" if are_flags else reader.command(key, text))
    standards = [word for word in flags if word.startswith("-std=")]
    link = reader.words("LIBS", *given.libs.values()) + reader.words("LDFLAGS", given.ldflags)
    return OwnBuild(
        folder=str(folder),
        files=(str(source),),
        classic=True,
        cxx=tuple(word for word in cxx if word not in standards),
        flags=tuple(word for word in flags if word not in standards),
        link=link,
        standard="".join(standards[-1:]),
        before=commands[0],
        after=commands[1],
        tools=tuple(dict.fromkeys(reader.tools)),
        packages=tuple(dict.fromkeys(reader.packages)),
    )
