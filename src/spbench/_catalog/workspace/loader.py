"""Adds to the registry what spbench-own/ holds. A faulty file takes out only what it declares."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from spbench._catalog.workspace import files
from spbench._catalog.workspace.files import (
    AppFile,
    BenchmarkFile,
    InputsFile,
    PluginFile,
    Toolchain,
    words,
)
from spbench._model.recipes import Counted, Registered
from spbench._model.registry import (
    Adapter,
    Application,
    Benchmark,
    OwnBuild,
    Plugin,
    QueryTraits,
    Registry,
    benchmarks_of,
    combine,
)
from spbench._toolchain.compiler_words import absolute_words
from spbench._toolchain.library_list import known_libraries
from spbench._util.documents import line_of, read_document
from spbench._util.errors import UsageError, suggest


def _sources(folder: Path, *more: Path) -> tuple[str, ...]:
    """The .cpp files of the folders. In each, the file that has the folder's name comes first."""
    found = [
        file
        for each in (folder, *more)
        for file in sorted(each.glob("[!.]*.cpp"), key=lambda x: (x.stem != x.parent.name, x))
    ]
    if not found:
        raise UsageError(f"{folder} has no .cpp file.")
    return tuple(map(str, found))


def copied_path(copy: Path, name: str) -> Path:
    """Where a copy of an application has the file or folder that has this name under csrc/.

    Copies that older releases made have the shared folders directly under apps/.
    """
    older = copy / name.replace("/common/", "/")
    return older if older.exists() else copy / name


def _with_toolchain(build: OwnBuild, toolchain: Toolchain, folder: Path) -> OwnBuild:
    cxx = absolute_words(words(toolchain.cxx), folder) or build.cxx
    return replace(
        build,
        cxx=cxx,
        flags=build.flags + absolute_words(words(toolchain.flags), folder),
        link=build.link + absolute_words(words(toolchain.link), folder),
        tools=tuple(each for each in build.tools if each not in build.cxx[:1]) + cxx[:1],
    )


class _Loader:
    def __init__(self, base: Registry, folder: Path) -> None:
        self._base = base
        self._folder = folder
        self._applications = dict(base.applications)
        self._adapters = dict(base.adapters)
        self._benchmarks: dict[str, Benchmark] = {}
        self._faults: dict[str, str] = {}

    def read(self) -> Registry:
        for place in self._entries(files.APPS, files.APP_FILE):
            with self._keeping_faults(place.name):
                self._add_application(place)
        self._add_inputs()
        self._benchmarks = combine(self._applications, self._adapters)
        for place in self._entries(files.BENCHMARKS, files.BENCHMARK_FILE):
            with self._keeping_faults(place.name):
                self._add_benchmark(place)
        for place in self._entries(files.OPERATORS, ""):
            if place.name in self._benchmarks:
                self._add_operators(place)
        return dataclasses.replace(
            self._base,
            applications=self._applications,
            adapters=self._adapters,
            by_name=self._benchmarks,
            faults=self._faults,
        )

    def _entries(self, kind: str, file: str) -> list[Path]:
        found = (self._folder / kind).glob("*")
        return sorted(x for x in found if files.NAME.match(x.name) and (x / file).exists())

    @contextmanager
    def _keeping_faults(self, name: str) -> Iterator[None]:
        try:
            files.check_name(f"{self._folder} has the folder", name)
            yield
        except UsageError as error:
            self._faults[name] = str(error)

    def _shared(self) -> Toolchain:
        config = self._folder / files.CONFIG_FILE
        return read_document(config, Toolchain) if config.exists() else Toolchain()

    def _build(self, build: OwnBuild, own: Toolchain, place: Path) -> OwnBuild:
        return _with_toolchain(_with_toolchain(build, self._shared(), self._folder), own, place)

    def _libraries(self, described: PluginFile, file: Path) -> tuple[str, ...]:
        for name in set(described.libraries) - set(known_libraries()):
            hint = suggest(name, known_libraries())
            raise UsageError(
                f"{file}, line {line_of(file, 'libraries')}: there is no library {name}. "
                f"{hint} Link any other with `link`."
            )
        return described.libraries

    def _add_application(self, place: Path) -> None:
        described = read_document(file := place / files.APP_FILE, AppFile)
        sources = _sources(place)
        packed = filter(None, (each.compressed_input for each in self._base.applications.values()))
        self._applications[place.name] = Application(
            description=": ".join(filter(None, (described.title, described.description))),
            libraries=self._libraries(described, file),
            params={
                name: replace(each, default=str(place / str(each.default)))
                if each.is_path and each.default
                else each
                for name, each in described.params.items()
            },
            own=self._build(OwnBuild(folder=str(place), files=sources), described, place),
            operators={name: (sources[0], f"void {name}(") for name in described.operators},
            auto_batch_cap=described.auto_batch_cap,
            interval_batch_cap=described.interval_batch_cap,
            query=QueryTraits(
                forms=(described.form,), keyed=described.keyed, combines=described.combines
            )
            if described.form != "chain"
            else None,
            compressed_input=next((x for x in packed if x.param in described.params), None),
            reads_folders=described.reads_folders,
            serialises=described.serialises,
            inputs={name: Counted(items=items) for name, items in described.classes.items()},
        )

    def _add_inputs(self) -> None:
        if not (file := self._folder / files.INPUTS_FILE).exists():
            return
        with self._keeping_faults("inputs"):
            for app, entries in read_document(file, InputsFile).inputs.items():
                if (application := self._applications.get(app)) is None:
                    continue
                for each in entries.values():
                    for name in each.params.keys() - application.params.keys():
                        hint = suggest(name, application.params)
                        raise UsageError(f"{file}: {app} has no parameter {name}. {hint}")
                own = {
                    name: Registered(
                        path=str(self._folder / x.path), md5=x.md5, params=dict(x.params)
                    )
                    for name, x in entries.items()
                }
                self._applications[app] = replace(application, inputs=application.inputs | own)

    def _add_benchmark(self, place: Path) -> None:
        described = read_document(file := place / files.BENCHMARK_FILE, BenchmarkFile)
        libraries = self._libraries(described, file)
        if described.classic:
            self._add_classic(place, described, libraries)
            return
        if not described.patterns or not all(map(files.NAME.fullmatch, described.patterns)):
            raise UsageError(f"{file}: `patterns` must have the names that its source declares.")
        # A copy of a built-in adapter keeps the rules that go with the parameters that it has.
        originals = [each for each in self._base.adapters.values() if each.backend == "native"]
        rules = (rule for each in originals for rule in each.refuses)
        spacings = (each.watermark_param for each in originals)
        self._adapters[name := f"own.{place.name}"] = adapter = Adapter(
            ppi=place.name,
            description=described.description,
            libraries=libraries,
            params=described.params,
            own=self._build(OwnBuild(folder=str(place), files=_sources(place)), described, place),
            patterns=described.patterns,
            queue=described.queue or None,
            waits=described.waits,
            pins=described.pins,
            runs=described.runs,
            batches_by_itself=described.batches_by_itself,
            routes_keys=described.routes_keys,
            refuses=tuple(rule for rule in rules if rule.params.keys() <= described.params.keys()),
            watermark_param=next((each for each in spacings if each in described.params), ""),
        )
        for app, application in self._applications.items():
            for each in benchmarks_of(app, application, name, adapter):
                at_home = app == described.app
                benchmark = dataclasses.replace(
                    each,
                    name=each.name.removeprefix(f"{app}_") if at_home else each.name,
                    ppi=described.ppi or place.name,
                    nsources=int(described.nsources),
                    listed=at_home or not described.app,
                )
                if benchmark.listed or benchmark.name not in self._benchmarks:
                    self._benchmarks[benchmark.name] = benchmark
        if described.app and described.app not in self._applications:
            hint = self._faults.get(described.app) or suggest(described.app, self._applications)
            raise UsageError(
                f"{file}, line {line_of(file, 'app')}: there is no application "
                f"{described.app}. {hint}"
            )
        if described.app and not adapter.form_for(self._applications[described.app].forms):
            raise UsageError(f"{file}: `runs` lacks the form of {described.app}.")

    def _add_classic(
        self, place: Path, described: BenchmarkFile, libraries: tuple[str, ...]
    ) -> None:
        from spbench._catalog.classic.survey import survey

        found = survey(
            place / described.classic, Path(described.origin) if described.origin else None
        )
        self._adapters[name := f"own.{place.name}"] = Adapter(
            ppi=place.name,
            description=described.description,
            libraries=found.libraries + libraries,
            own=self._build(found.build, described, place),
            patterns=(found.pattern,),
            waits=(),
        )
        self._benchmarks[place.name] = Benchmark(
            place.name,
            found.app,
            described.ppi or found.ppi,
            found.pattern,
            name,
            found.replicates,
            self._applications[found.app],
            self._adapters[name],
            nsources=found.nsources,
        )

    def _add_operators(self, place: Path) -> None:
        """A whole copy of the application, so that it needs only the public headers."""
        benchmark = self._benchmarks.pop(place.name)
        application = benchmark.application
        with self._keeping_faults(place.name):
            if application.own:
                build = replace(application.own, files=_sources(place))
            else:
                folders = (copied_path(place, name) for name in application.source_list)
                copy = OwnBuild(
                    folder=str(place), files=_sources(*folders), as_one=True, flags=(f"-I{place}",)
                )
                build = self._build(copy, Toolchain(), place)
            plugin = Plugin(description="", libraries=application.libraries, own=build)
            self._benchmarks[place.name] = dataclasses.replace(benchmark, operator_copy=plugin)


def add_own(base: Registry, folder: Path) -> Registry:
    """The user's names come before built-in ones, which a later version may have added."""
    return _Loader(base, folder).read()
