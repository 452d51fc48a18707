"""`edit-op`: a benchmark's own copy of its application's operators."""

from pathlib import Path

from spbench._catalog.authoring.writing import add_folder, changing, source_files
from spbench._catalog.registry import registry
from spbench._catalog.workspace import files
from spbench._catalog.workspace.loader import copied_path
from spbench._model.registry import Benchmark
from spbench._util import paths
from spbench._util.errors import UsageError, suggest


def operator_location(benchmark: Benchmark, name: str) -> tuple[Path, int]:
    """Where that operator is defined for the benchmark: a file, and a line."""
    application = benchmark.application
    file, start = application.operators[name]
    copy = paths.own() / files.OPERATORS / benchmark.name
    if benchmark.operator_copy:
        path = copy / Path(file).name if application.own else copied_path(copy, file)
    else:
        path = paths.CSRC / file
    lines = path.read_text("utf-8", "replace").splitlines() if path.exists() else []
    return path, next((n for n, line in enumerate(lines, 1) if line.lstrip().startswith(start)), 1)


def copy_operators(benchmark: Benchmark, wanted: str) -> tuple[Path, int]:
    """Gives the benchmark a copy of the application, unless it has one, and finds the operator."""
    application = benchmark.application
    names = {name.lower(): name for name in application.operators}
    if wanted.lower() not in names:
        hint = suggest(wanted, names.values())
        raise UsageError(f"-operator {wanted}: {benchmark.app} has no such operator. {hint}")
    if not benchmark.operator_copy:
        if application.own:
            contents = source_files(Path(application.own.folder))
        else:
            folders = (*application.source_list, "apps/common")
            contents = {
                f"{each}/{name}": data
                for each in folders
                for name, data in source_files(paths.CSRC / each).items()
                if "/" not in name
            }
        with changing() as folder:
            add_folder(folder / files.OPERATORS / benchmark.name, contents)
    return operator_location(registry().by_name[benchmark.name], names[wanted.lower()])
