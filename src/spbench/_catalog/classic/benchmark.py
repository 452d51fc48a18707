"""Works out a classic benchmark's application, PPI and build from its files."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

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
_THREADS = r"(?m)^(?!\s*#).*\b(j?thread\b(?!::hardware)|pthread_create|async\s*\()"
_USUAL_COMPILER = re.compile(r"g\+\+|c\+\+")
# A source that includes one of these headers links the system's library, in place of SPBench's.
_LINKS = {"gsl/": ("-lgsl", "-lgslcblas"), "jpeglib.h": ("-ljpeg",)}
_OPTIONAL_OPENCV = ("opencv_imgcodecs", "opencv_highgui")
_LIBRARIES = {
    r"(oneapi/)?tbb[/.]": "tbb",
    "ff/": "fastflow",
    "bzlib.h": "bz2",
    "opencv2/": "opencv_imgproc",
}


@dataclass(frozen=True)
class ClassicBenchmark:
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
    """The PPI whose folder holds the benchmark, or else the PPI that its source appears to use."""
    if len(folder.parents) > 2 and folder.parents[2].name == "benchmarks":
        return ppi_named(folder.parent.name)
    signs = {
        "ff": found.includes("ff/"),
        "tbb": found.includes(r"(oneapi/)?tbb[/.]"),
        "omp": found.has(_OPENMP),
        "threads": found.has(_THREADS),
    }
    return next((name for name, seen in signs.items() if seen), "sequential")


def _libraries(app: str, found: Scan) -> tuple[str, ...]:
    used = [library for header, library in _LIBRARIES.items() if found.includes(header)]
    video = ["opencv_imgproc", "opencv_videoio"] if app in ("lane", "person") else []
    return tuple(dict.fromkeys(used + video))


def _commands_to_show(given: OwnBuild, cxx: tuple[str, ...]) -> tuple[str, ...]:
    words = (*given.flags, *given.link)
    plain = shlex.join([*(cxx or ["c++"]), *(word for word in words if not word.startswith("`"))])
    asked = [word.strip("`") for word in dict.fromkeys(words) if word.startswith("`")]
    return tuple(filter(None, (given.before, *asked, plain * (plain != "c++"), given.after)))


def _build(given: OwnBuild, found: Scan, libraries: tuple[str, ...], header: Path) -> OwnBuild:
    """The build from config.json, with what the source needs. `header` is its application's."""
    cxx = () if len(given.cxx) == 1 and _USUAL_COMPILER.fullmatch(given.cxx[0]) else given.cxx
    flags = [f"-I{_HEADERS}"]
    if "tbb" in libraries and not found.has(r"tbb::filter\s*<"):
        flags.append(f"-I{_OLD_TBB}")
    if found.has(_OPENMP):  # Without the flag, one thread would run under the name of many.
        flags.append("-fopenmp")
    own_folders = dict.fromkeys((str(header.parent), given.folder))
    links = (x for name, needed in _LINKS.items() if found.includes(name) for x in needed)
    # The user's own commands or compiler may provide headers that cannot be found now.
    may_provide = given.before or any(word.startswith("`") for word in given.flags) or cxx
    lacking = tuple(x for x in found.lacking if not (may_provide or (_OLD_TBB / x).exists()))
    return replace(
        given,
        cxx=cxx,
        flags=(*flags, *given.flags, *(f"-I{each}" for each in own_folders)),
        link=(*given.link, *links),
        tools=tuple(each for each in given.tools if not _USUAL_COMPILER.fullmatch(each)),
        headers=lacking,
        optional_libraries=_OPTIONAL_OPENCV if "opencv_imgproc" in libraries else (),
        hidden_header=header.name if header.exists() else "",
        shown=_commands_to_show(given, cxx),
    )


def read_benchmark(source: Path, origin: Path | None = None) -> ClassicBenchmark:
    """Reads the files and runs nothing. The paths in a copy's files start at its `origin`."""
    folder = origin or source.parent
    given = config.read_config(source, folder)
    options = map(split_path, given.flags)
    included = [Path(x) for option, x in options if option.startswith(("-I", "-is", "-iq"))]
    found = scan(source, [source.parent, folder, *included])
    if found.app_header is None:
        raise UsageError(
            f"{source} includes none of {', '.join(APP_HEADERS)}. An application that was added "
            "to SPBench needs porting: see `spbench new-app`."
        )
    app, replicates = APP_HEADERS[found.app_header], found.has(r"\bnthreads\b")
    libraries = _libraries(app, found)
    build = _build(given, found, libraries, source.with_name(found.app_header))
    return ClassicBenchmark(app, _ppi(folder, found), replicates, found.nsources, libraries, build)
