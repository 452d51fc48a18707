"""Builds the user's plug-ins. Each may have its own compiler, which CMake does not allow."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from spbench._model.observer import Observer
from spbench._model.registry import Plugin
from spbench._toolchain.compiler import Compiler
from spbench._toolchain.libraries import find_libraries, runtime_links
from spbench._util import paths
from spbench._util.errors import SpbenchError

Ninja = Callable[[Path, Iterable[str]], None]  # This builds the given targets of a folder.
_VISIBILITY = ("-fvisibility=hidden", "-fvisibility-inlines-hidden")
_PLUGIN_FLAGS = ("-fPIC", "-pthread", *_VISIBILITY, f"-I{paths.INCLUDE}")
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


def _unity_source(file: Path, sources: Iterable[str | Path]) -> str:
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
    def __init__(self, name: str, plugin: Plugin, top: Path, compiler: Compiler) -> None:
        assert plugin.own
        self.own, self._compiler = plugin.own, compiler
        self.source = Path(self.own.files[0])
        # Two of the user's folders may each have a plug-in of this name. A build with other flags,
        # as for a profile, is kept beside the usual one, so that neither has to be made again.
        key = os.fsencode(shlex.join((self.own.files[0], *self.own.flags)))
        self._subfolder = f"{name}-{hashlib.sha256(key).hexdigest()[:8]}"
        self.folder = top / self._subfolder
        self.library = f"{self._subfolder}/{name}.so"
        self.links_folder = self.folder / "source"
        names = (*plugin.libraries, *self.own.optional_libraries)
        self._libraries = find_libraries(names, compiler)

    def _in_its_folder(self, command: str) -> str:
        return f"(cd {shlex.quote(self.own.folder)} && eval {shlex.quote(command)})"

    def _shell_line(self, *words: str) -> str:
        return " ".join(
            f"$( {self._in_its_folder(each[1:-1])} )" if each.startswith("`") else shlex.quote(each)
            for each in words
        )

    def _sources(self) -> list[str]:
        if self.own.as_one:
            return [_unity_source(self.folder / "all.cpp", self.own.files)]
        if not self.own.hidden_header:
            return list(self.own.files)
        # A header beside the source is always found first, so the source is compiled from a folder
        # of symbolic links that lacks the hidden header.
        shutil.rmtree(self.links_folder, ignore_errors=True)
        self.links_folder.mkdir()
        for each in self.source.parent.iterdir():
            if each.name != self.own.hidden_header:
                (self.links_folder / each.name).symlink_to(each)
        return [str(self.links_folder / self.source.name)]

    def _compile_line(self, cxx: str, source: str, output: str) -> str:
        own, line = self.own, _compile(cxx, source, output)
        if own.standard:  # If both standards fail, the errors under the first are shown.
            older = _compile(f"{cxx} {shlex.quote(own.standard)}", source, output)
            fail = f"{{ cat {output}.log; false; }}"
            line = f"{{ {line} 2>{output}.log || {older} 2>/dev/null || {fail}; }}"
        before, after = (each and self._in_its_folder(each) for each in (own.before, own.after))
        return " && ".join(filter(None, (before, line, after)))

    def _prefix_maps(self) -> list[str]:
        """Flags that put the user's own paths in debugging information and __FILE__, so that a
        library is the same on every host of a cluster. The last map that matches a path counts."""
        root = os.environ.get("SPBENCH_SHIPPED_TO", "")
        maps = {
            str(self.folder.parent): ".",
            root: "",
            str(self.folder): ".",
            str(self.links_folder): str(self.source.parent).removeprefix(root),
        }
        return [f"-ffile-prefix-map={old}={new}" for old, new in maps.items() if old]

    def steps(self) -> Iterator[str]:
        own = self.own
        self.folder.mkdir(parents=True, exist_ok=True)
        cxx = self._shell_line(
            *(own.cxx or self._compiler.command),
            *self._compiler.flags,
            *_PLUGIN_FLAGS,
            *self._prefix_maps(),
            *own.flags,
            *(option for each in self._libraries for option in each.options),
        )
        objects = [_RUNTIME] if own.classic else []
        for number, source in enumerate(self._sources()):
            objects.append(output := f"{self._subfolder}/{number}.o")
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
        # An undefined symbol is reported by the build, and not by the first run.
        checked = [] if "-fsanitize" in cxx else ["-Wl,--no-undefined"]
        rest = self._shell_line(*link, *checked, *(f"-Wl,-rpath,{each}" for each in folders))
        line = f"{cxx} -shared {' '.join(objects)} {rest} -o {self.library}"
        yield _step("link", self.library, line, [*objects, *given])


def _runtime_step(top: Path, compiler: Compiler) -> str:
    files = sorted((paths.CSRC / "classic/runtime").glob("*.cpp"))
    source = _unity_source(top / "classic-runtime.cpp", files)
    cxx = shlex.join([*compiler.command, *compiler.flags, *_PLUGIN_FLAGS, f"-I{paths.CSRC}"])
    return _step("compile", _RUNTIME, _compile(cxx, source, _RUNTIME))


def build_own(
    plugins: Mapping[str, Plugin], top: Path, compiler: Compiler, observer: Observer, ninja: Ninja
) -> dict[str, Path]:
    """Returns each plug-in's library, by its target. The caller holds the build's lock."""
    targets = {name: _Target(name, each, top, compiler) for name, each in plugins.items()}
    steps = [step for each in targets.values() for step in each.steps()]
    _write_if_changed(top / "build.ninja", "".join([_RULES, _runtime_step(top, compiler), *steps]))
    for target in targets.values():
        listed = "".join(f"\n  {each}" for each in target.own.shown)
        if listed and _write_if_changed(target.folder / "shown.txt", listed):
            config = target.source.with_name("config.json")
            observer.notice(f"{config} adds these commands and flags to the build:{listed}")
    try:
        ninja(top, [each.library for each in targets.values()])
    except SpbenchError as error:
        message = str(error)
        for target in targets.values():
            message = message.replace(str(target.links_folder), str(target.source.parent))
        raise SpbenchError(message) from None
    return {name: top / each.library for name, each in targets.items()}
