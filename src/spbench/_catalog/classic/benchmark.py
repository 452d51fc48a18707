"""From a classic benchmark's files to what it is, and how it is built."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from spbench._catalog.built_in import ppi_named
from spbench._catalog.classic import config
from spbench._catalog.classic.scan import APP_HEADERS, Scan, scan
from spbench._model.registry import OwnBuild
from spbench._toolchain.compiler_words import split_path
from spbench._util import paths
from spbench._util.errors import UsageError

_HEADERS = paths.CSRC / "classic"
_OLD_TBB = _HEADERS / "old_tbb"
_OPENMP = r"#\s*pragma\s+omp\b"
_USUAL_COMPILER = re.compile(r"g\+\+|c\+\+")
# What a header needs, for a source that itself uses a library whose private build is left out.
_LINKS = {"gsl/": ("-lgsl", "-lgslcblas"), "jpeglib.h": ("-ljpeg",)}
_LIBRARIES = {
    r"(oneapi/)?tbb[/.]": "tbb",
    "ff/": "fastflow",
    "bzlib.h": "bz2",
    "opencv2/": "opencv_imgproc",
}


@dataclass(frozen=True)
class Classic:
    app: str
    ppi: str
    replicates: bool
    nsources: int
    libraries: tuple[str, ...]
    build: OwnBuild

    @property
    def pattern(self) -> str:
        return "sequential" if self.ppi == "sequential" and not self.replicates else "classic"


def _ppi(folder: Path, found: Scan) -> str:
    """The one that it is filed under, or else the one that it looks to use."""
    if len(folder.parents) > 2 and folder.parents[2].name == "benchmarks":
        return ppi_named(folder.parent.name)
    signs = {
        "ff": found.includes("ff/"),
        "tbb": found.includes(r"(oneapi/)?tbb[/.]"),
        "omp": found.has(_OPENMP),
        "threads": found.has(
            r"(?m)^(?!\s*#).*\b(j?thread\b(?!::hardware)|pthread_create|async\s*\()"
        ),
    }
    return next((name for name, seen in signs.items() if seen), "sequential")


def _libraries(app: str, found: Scan) -> tuple[str, ...]:
    used = [library for header, library in _LIBRARIES.items() if found.includes(header)]
    video = ["opencv_imgproc", "opencv_videoio"] if app in ("lane", "person") else []
    return tuple(dict.fromkeys(used + video))


def _shown(given: config.Config, cxx: tuple[str, ...]) -> tuple[str, ...]:
    words = (*given.flags, *given.link)
    plain = shlex.join([*(cxx or ["c++"]), *(word for word in words if not word.startswith("`"))])
    asked = [word.strip("`") for word in dict.fromkeys(words) if word.startswith("`")]
    return tuple(filter(None, (given.before, *asked, plain * (plain != "c++"), given.after)))


def survey(source: Path, origin: Path | None = None) -> Classic:
    """It runs nothing. A copy has an `origin`, the folder at which the paths of its files start."""
    folder = origin or source.parent
    given = config.read_config(source.with_name(config.FILE), folder)
    named = map(split_path, given.flags)
    folders = [
        source.parent,
        folder,
        *(Path(x) for option, x in named if option.startswith(("-I", "-is", "-iq"))),
    ]
    found = scan(source, folders)
    if found.app_header is None:
        raise UsageError(
            f"{source} includes none of {', '.join(APP_HEADERS)}. An application that was added "
            "to SPBench needs porting: see `spbench new-app`."
        )
    app, libraries = APP_HEADERS[found.app_header], _libraries(APP_HEADERS[found.app_header], found)
    old_tbb = "tbb" in libraries and not found.has(r"tbb::filter\s*<")
    cxx = () if len(given.cxx) == 1 and _USUAL_COMPILER.fullmatch(given.cxx[0]) else given.cxx
    may_be_made = given.before or any(word.startswith("`") for word in given.flags) or cxx
    build = OwnBuild(
        folder=str(folder),
        files=(str(source),),
        cxx=cxx,
        flags=(
            f"-I{_HEADERS}",
            *[f"-I{_OLD_TBB}"] * old_tbb,
            *["-fopenmp"] * found.has(_OPENMP),  # or one thread would run, under the name of many
            *given.flags,
            *(f"-I{each}" for each in dict.fromkeys(folders[:2])),
        ),
        link=(
            *given.link,
            *(x for header, links in _LINKS.items() if found.includes(header) for x in links),
        ),
        tools=tuple(each for each in given.tools if not _USUAL_COMPILER.fullmatch(each)),
        classic=True,
        headers=()
        if may_be_made
        else tuple(x for x in found.lacking if not (_OLD_TBB / x).exists()),
        packages=given.packages,
        optional_libraries=("opencv_imgcodecs", "opencv_highgui")
        if "opencv_imgproc" in libraries
        else (),
        standard=given.standard,
        hidden_header=found.app_header if source.with_name(found.app_header).exists() else "",
        before=given.before,
        after=given.after,
        shown=_shown(given, cxx),
    )
    return Classic(
        app, _ppi(folder, found), found.has(r"\bnthreads\b"), found.nsources, libraries, build
    )
