"""Adds to the registry what spbench-own/ holds. A faulty file takes out only what it declares."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from spbench._catalog.built_in import built_in, compressed_inputs
from spbench._catalog.workspace import files
from spbench._catalog.workspace.files import AppFile, BenchmarkFile, Toolchain, words
from spbench._model.recipes import Counted, Registered
from spbench._model.registry import (
    UNREPLICATED,
    Adapter,
    Application,
    Benchmark,
    OwnBuild,
    OwnProgram,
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


def _check_workers_key(declared: BenchmarkFile, file: Path) -> None:
    for pattern in declared.workers:
        if declared.classic or declared.nsources or declared.runs != ("chain",):
            problem = "-workers is for a PPI that runs a chain with one source. Remove `workers`."
        elif pattern not in declared.patterns:
            hint = suggest(pattern, declared.patterns)
            problem = f"`workers` has {pattern}, which is not among its `patterns`. {hint}"
        elif pattern in UNREPLICATED:
            problem = f"`workers` has {pattern}, which replicates nothing. Rename the pattern."
        else:
            continue
        raise UsageError(f"{file}, line {line_of(file, 'workers')}: {problem}")


class WorkspaceLoader:
    """The user's names replace built-in ones, which a later version may have added."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._applications = dict(built_in().applications)
        self._adapters = dict(built_in().adapters)
        self._benchmarks: dict[str, Benchmark] = {}
        self._faults: dict[str, str] = {}

    def read(self) -> Registry:
        for folder in self._entries(files.APPS, files.APP_FILE):
            with self._recording_faults(folder.name):
                self._add_application(folder)
        self._add_inputs()
        self._benchmarks = combine(self._applications, self._adapters)
        for folder in self._entries(files.BENCHMARKS, files.BENCHMARK_FILE):
            with self._recording_faults(folder.name):
                self._add_benchmark(folder)
        for folder in self._entries(files.OPERATORS, ""):
            if folder.name in self._benchmarks:
                self._add_operators(folder)
        return dataclasses.replace(
            built_in(),
            applications=self._applications,
            adapters=self._adapters,
            by_name=self._benchmarks,
            faults=self._faults,
        )

    def _entries(self, kind: str, file: str) -> list[Path]:
        found = (self._root / kind).glob("*")
        return sorted(x for x in found if files.NAME.match(x.name) and (x / file).exists())

    @contextmanager
    def _recording_faults(self, name: str) -> Iterator[None]:
        try:
            files.check_name(f"{self._root} has the folder", name)
            yield
        except UsageError as error:
            self._faults[name] = str(error)

    def _build(self, build: OwnBuild, own: Toolchain, folder: Path) -> OwnBuild:
        """The build with the toolchain of `global-config` added, and then the plug-in's own."""
        config = self._root / files.CONFIG_FILE
        shared = read_document(config, Toolchain) if config.exists() else Toolchain()
        return _with_toolchain(_with_toolchain(build, shared, self._root), own, folder)

    def _libraries(self, declared: files.PluginFile, file: Path) -> tuple[str, ...]:
        for name in set(declared.libraries) - set(known_libraries()):
            hint = suggest(name, known_libraries())
            problem = f"line {line_of(file, 'libraries')}: there is no library {name}"
            raise UsageError(f"{file}, {problem}. {hint} Link any other with `link`.")
        return declared.libraries

    def _add_application(self, folder: Path) -> None:
        declared = read_document(file := folder / files.APP_FILE, AppFile)
        sources = _sources(folder)
        compressed = (each for each in compressed_inputs() if each.param in declared.params)
        params = dict(declared.params)
        for name, each in params.items():
            if each.is_path and each.default:
                params[name] = replace(each, default=str(folder / str(each.default)))
        form = declared.form
        query = QueryTraits(forms=(form,), keyed=declared.keyed, combines=declared.combines)
        self._applications[folder.name] = Application(
            description=": ".join(filter(None, (declared.title, declared.description))),
            libraries=self._libraries(declared, file),
            params=params,
            own=self._build(OwnBuild(folder=str(folder), files=sources), declared, folder),
            operators={name: (sources[0], f"void {name}(") for name in declared.operators},
            auto_batch_cap=declared.auto_batch_cap,
            interval_batch_cap=declared.interval_batch_cap,
            query=None if form == "chain" else query,
            compressed_input=next(compressed, None),
            reads_folders=declared.reads_folders,
            serialises=declared.serialises,
            inputs={name: Counted(items=items) for name, items in declared.classes.items()},
        )

    def _add_inputs(self) -> None:
        if not (file := self._root / files.INPUTS_FILE).exists():
            return
        with self._recording_faults("inputs"):
            for app, entries in read_document(file, files.InputsFile).inputs.items():
                if (application := self._applications.get(app)) is None:
                    continue
                inputs = dict(application.inputs)
                for input_id, each in entries.items():
                    for name in each.params.keys() - application.params.keys():
                        hint = suggest(name, application.params)
                        raise UsageError(f"{file}: {app} has no parameter {name}. {hint}")
                    path = str(self._root / each.path)
                    inputs[input_id] = Registered(path=path, md5=each.md5, params=dict(each.params))
                self._applications[app] = replace(application, inputs=inputs)

    def _add_benchmark(self, folder: Path) -> None:
        declared = read_document(file := folder / files.BENCHMARK_FILE, BenchmarkFile)
        libraries = self._libraries(declared, file)
        _check_workers_key(declared, file)
        if declared.classic:
            self._add_classic(folder, declared, libraries)
            return
        if declared.program:
            self._add_program(folder, declared)
            return
        if not declared.patterns or not all(map(files.NAME.fullmatch, declared.patterns)):
            raise UsageError(f"{file}: `patterns` must have the names that its source declares.")
        # A copy of a built-in adapter keeps the rules that go with the parameters that it has.
        originals = [each for each in built_in().adapters.values() if each.backend == "native"]
        rules = (rule for each in originals for rule in each.refuses)
        watermark_params = (each.watermark_param for each in originals)
        adapter = Adapter(
            ppi=folder.name,
            description=declared.description,
            libraries=libraries,
            params=declared.params,
            own=self._build(OwnBuild(folder=str(folder), files=_sources(folder)), declared, folder),
            patterns=declared.patterns,
            queue=declared.queue or None,
            waits=declared.waits,
            pins=declared.pins,
            runs=declared.runs,
            batches_by_itself=declared.batches_by_itself,
            routes_keys=declared.routes_keys,
            workers=declared.workers,
            refuses=tuple(rule for rule in rules if rule.params.keys() <= declared.params.keys()),
            watermark_param=next((x for x in watermark_params if x in declared.params), ""),
        )
        self._add_adapter(folder, declared, adapter)

    def _add_program(self, folder: Path, declared: BenchmarkFile) -> None:
        file, commands = folder / files.BENCHMARK_FILE, {}
        for key in ("program", "build"):
            try:
                commands[key] = words(getattr(declared, key))
            except ValueError as error:
                raise UsageError(f"{file}, line {line_of(file, key)}: {key}: {error}") from None
        name, base = next(
            (name, each)
            for name, each in built_in().adapters.items()
            if each.runs_a_program and declared.transport in each.patterns
        )
        settings = {key: getattr(declared, key) for key in ("match", "ready")}
        program = OwnProgram(
            folder=str((folder / declared.folder).resolve()),
            command=commands["program"],
            build=commands["build"],
            settings={key: value for key, value in settings.items() if value},
            adapter_name=name,
        )
        adapter = replace(
            base,
            ppi=folder.name,
            description=declared.description,
            params=declared.params,
            own=OwnBuild(folder=str(folder), files=()),
            patterns=(declared.transport,),
            program=program,
        )
        self._add_adapter(
            folder, replace(declared, app=declared.app or built_in().roles.lines_app), adapter
        )

    def _add_adapter(self, folder: Path, declared: BenchmarkFile, adapter: Adapter) -> None:
        file = folder / files.BENCHMARK_FILE
        self._adapters[name := f"own.{folder.name}"] = adapter
        for app, application in self._applications.items():
            for each in benchmarks_of(app, application, name, adapter):
                is_own_app = app == declared.app
                benchmark = dataclasses.replace(
                    each,
                    name=each.name.removeprefix(f"{app}_") if is_own_app else each.name,
                    ppi=declared.ppi or folder.name,
                    nsources=int(declared.nsources),
                    listed=is_own_app or not declared.app,
                )
                if benchmark.listed or benchmark.name not in self._benchmarks:
                    self._benchmarks[benchmark.name] = benchmark
        if declared.app and declared.app not in self._applications:
            hint = self._faults.get(declared.app) or suggest(declared.app, self._applications)
            where = f"{file}, line {line_of(file, 'app')}"
            raise UsageError(f"{where}: there is no application {declared.app}. {hint}")
        if declared.app and not adapter.form_for(self._applications[declared.app].forms):
            raise UsageError(f"{file}: `runs` lacks the form of {declared.app}.")

    def _add_classic(
        self, folder: Path, declared: BenchmarkFile, libraries: tuple[str, ...]
    ) -> None:
        from spbench._catalog.classic.benchmark import read_benchmark

        origin = Path(declared.origin) if declared.origin else None
        found = read_benchmark(folder / declared.classic, origin)
        self._adapters[name := f"own.{folder.name}"] = Adapter(
            ppi=folder.name,
            description=declared.description,
            libraries=found.libraries + libraries,
            own=self._build(found.build, declared, folder),
            patterns=(found.pattern,),
            waits=(),
        )
        self._benchmarks[folder.name] = Benchmark(
            folder.name,
            found.app,
            declared.ppi or found.ppi,
            found.pattern,
            name,
            found.replicates,
            self._applications[found.app],
            self._adapters[name],
            nsources=found.nsources,
        )

    def _add_operators(self, folder: Path) -> None:
        """Builds a whole copy of the application, which then needs only the public headers."""
        benchmark = self._benchmarks.pop(folder.name)
        application = benchmark.application
        with self._recording_faults(folder.name):
            if application.own:
                build = replace(application.own, files=_sources(folder))
            else:
                sources = _sources(*(copied_path(folder, x) for x in application.source_list))
                copy = OwnBuild(
                    folder=str(folder), files=sources, as_one=True, flags=(f"-I{folder}",)
                )
                build = self._build(copy, Toolchain(), folder)
            plugin = Plugin(description="", libraries=application.libraries, own=build)
            self._benchmarks[folder.name] = dataclasses.replace(benchmark, operator_copy=plugin)
