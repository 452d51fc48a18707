"""Builds the user's plug-ins. Each may have its own compiler, which CMake does not allow."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from spbench._model.observer import Observer
from spbench._model.registry import OwnBuild, Plugin
from spbench._toolchain.compiler import Compiler
from spbench._toolchain.libraries import find_library, runtime_links
from spbench._toolchain.library_list import known_libraries
from spbench._util import paths
from spbench._util.errors import SpbenchError

_AS_A_PLUGIN = ("-fPIC", "-pthread", "-fvisibility=hidden", "-fvisibility-inlines-hidden")
_RUNTIME = "classic-runtime.o"
_RULES = """\
rule compile
  command = $line
  depfile = $out.d
  description = $out
rule link
  command = $line
  description = $out
"""


def _write_if_changed(file: Path, text: str) -> bool:
    if changed := not file.exists() or file.read_bytes() != os.fsencode(text):
        file.write_bytes(os.fsencode(text))
    return changed


def _as_one(file: Path, sources: Iterable[str | Path]) -> str:
    _write_if_changed(file, "".join(f'#include "{each}"\n' for each in sources))
    return str(file)


def _step(rule: str, output: str, line: str, inputs: Iterable[str] = ()) -> str:
    escaped = " ".join(re.sub(r"([$ :])", r"$\1", each) for each in inputs)
    if "\n" in line:
        raise SpbenchError(f"cannot build with a line break in a command or a path: {line!r}")
    return f"build {output}: {rule} {escaped}\n  line = {line.replace('$', '$$')}\n"


def _compile(cxx: str, source: str, output: str) -> str:
    return f"{cxx} -MD -MF {output}.d -c {shlex.quote(source)} -o {output}"


class _Target:
    def __init__(
        self, name: str, plugin: Plugin, own: OwnBuild, top: Path, compiler: Compiler
    ) -> None:
        self._own = own
        self._compiler = compiler
        # Two of the user's folders may each have one of this name.
        self._place = f"{name}-{hashlib.sha256(os.fsencode(own.files[0])).hexdigest()[:8]}"
        self.folder = top / self._place
        self.library = f"{self._place}/{name}.so"
        self.shadow = self.folder / "source"
        names = (*plugin.libraries, *own.optional_libraries)
        found = (find_library(known_libraries()[each], compiler) for each in names)
        self._libraries = [each for each in found if each]

    def _in_its_folder(self, command: str) -> str:
        return f"(cd {shlex.quote(self._own.folder)} && eval {shlex.quote(command)})"

    def _line(self, *words: str) -> str:
        return " ".join(
            f"$( {self._in_its_folder(each[1:-1])} )" if each.startswith("`") else shlex.quote(each)
            for each in words
        )

    def _sources(self) -> list[str]:
        own = self._own
        if own.as_one:
            return [_as_one(self.folder / "all.cpp", own.files)]
        if not own.hidden_header:
            return list(own.files)
        # A header beside the source is always found first, so the source is seen through a folder
        # of links that lacks that one.
        source = Path(own.files[0])
        shutil.rmtree(self.shadow, ignore_errors=True)
        self.shadow.mkdir()
        for each in source.parent.iterdir():
            if each.name != own.hidden_header:
                (self.shadow / each.name).symlink_to(each)
        return [str(self.shadow / source.name)]

    def _compile_line(self, cxx: str, source: str, output: str) -> str:
        own, line = self._own, _compile(cxx, source, output)
        if own.standard:  # if both fail, the first one's errors are shown
            older = _compile(f"{cxx} {shlex.quote(own.standard)}", source, output)
            fail = f"{{ cat {output}.log; false; }}"
            line = f"{{ {line} 2>{output}.log || {older} 2>/dev/null || {fail}; }}"
        steps = (
            own.before and self._in_its_folder(own.before),
            line,
            own.after and self._in_its_folder(own.after),
        )
        return " && ".join(filter(None, steps))

    def _prefix_maps(self) -> list[str]:
        """Debugging information and __FILE__ name the user's own paths, so that a library is the
        same on every host of a cluster. The last that matches counts."""
        root = os.environ.get("SPBENCH_SHIPPED_TO", "")
        maps = {
            str(self.folder.parent): ".",
            root: "",
            str(self.folder): ".",
            str(self.shadow): str(Path(self._own.files[0]).parent).removeprefix(root),
        }
        return [f"-ffile-prefix-map={old}={new}" for old, new in maps.items() if old]

    def steps(self) -> Iterator[str]:
        own = self._own
        self.folder.mkdir(parents=True, exist_ok=True)
        cxx = self._line(
            *(own.cxx or self._compiler.command),
            *self._compiler.flags,
            *_AS_A_PLUGIN,
            f"-I{paths.INCLUDE}",
            *self._prefix_maps(),
            *own.flags,
            *(option for each in self._libraries for option in each.options),
        )
        objects = [_RUNTIME] if own.classic else []
        for number, source in enumerate(self._sources()):
            objects.append(output := f"{self._place}/{number}.o")
            yield _step("compile", output, self._compile_line(cxx, source, output))
        link = [
            *own.link,
            *(word for each in self._libraries for word in each.link),
            *shlex.split(os.environ.get("LDFLAGS", "")),
            *runtime_links(self._compiler),
            "-ldl",
        ]
        given = [each for each in link if os.path.isabs(each) and os.path.isfile(each)]  # noqa: PTH113, PTH117
        folders = [each[2:] for each in link if each.startswith("-L")]
        folders += [str(Path(each).parent) for each in given if ".so" in Path(each).suffixes]
        checked = [] if "-fsanitize" in cxx else ["-Wl,--no-undefined"]  # now, and not when it runs
        rest = self._line(*link, *checked, *(f"-Wl,-rpath,{each}" for each in folders))
        line = f"{cxx} -shared {' '.join(objects)} {rest} -o {self.library}"
        yield _step("link", self.library, line, [*objects, *given])


def _runtime_step(top: Path, compiler: Compiler) -> str:
    source = _as_one(
        top / "classic-runtime.cpp", sorted((paths.CSRC / "classic/runtime").glob("*.cpp"))
    )
    words = [
        *compiler.command,
        *compiler.flags,
        *_AS_A_PLUGIN,
        f"-I{paths.INCLUDE}",
        f"-I{paths.CSRC}",
    ]
    return _step("compile", _RUNTIME, _compile(shlex.join(words), source, _RUNTIME))


def build_own(
    plugins: Mapping[str, Plugin],
    top: Path,
    compiler: Compiler,
    observer: Observer,
    run_ninja: Callable[[Path, Iterable[str]], None],
) -> dict[str, Path]:
    """Each one's library, by target. The caller holds the build's lock."""
    builds = {name: each.own for name, each in plugins.items() if each.own}
    targets = {
        name: _Target(name, plugins[name], own, top, compiler) for name, own in builds.items()
    }
    steps = [step for each in targets.values() for step in each.steps()]
    _write_if_changed(top / "build.ninja", "".join([_RULES, _runtime_step(top, compiler), *steps]))
    for name, own in builds.items():
        listed = "".join(f"\n  {each}" for each in own.shown)
        if own.shown and _write_if_changed(targets[name].folder / "shown.txt", listed):
            config = Path(own.files[0]).with_name("config.json")
            observer.notice(f"This build runs, as {config} asks:{listed}")
    try:
        run_ninja(top, [each.library for each in targets.values()])
    except SpbenchError as error:
        message = str(error)
        for name, each in targets.items():
            message = message.replace(str(each.shadow), str(Path(builds[name].files[0]).parent))
        raise SpbenchError(message) from None
    return {name: top / each.library for name, each in targets.items()}
