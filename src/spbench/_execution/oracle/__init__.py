"""The part of -test-result that compares a query's sequential run with the same query in SQL."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from spbench._catalog.registry import benchmark_of
from spbench._execution.backends.protocol import Job
from spbench._execution.launch import Launch
from spbench._execution.oracle.database import BeyondOracleError, first_difference
from spbench._execution.verdict import Verdict
from spbench._model.observer import Observer
from spbench._model.run_spec import RunSpec
from spbench._util.errors import SpbenchError

MOST_ITEMS = 5_000_000
_SEQUENTIAL, _SQL = Verdict("ok", check="sequential"), Verdict("ok", check="sql")


def _write_records(spec: RunSpec, job: Job, file: Path) -> None:
    stream = job["streams"][0] | {"output_path": "", "checking": False}
    launch = Launch.of("records", spec, {**job, "streams": [stream], "header": True})
    try:
        with file.open("wb") as lines:
            launch.run(lines)
    except SpbenchError as error:
        raise BeyondOracleError(str(error)) from None


@contextmanager
def sql_oracle(spec: RunSpec, job: Job, observer: Observer) -> Iterator[Callable[[], Verdict]]:
    """Makes the reference run's `job` keep its results, and yields a function that judges them."""
    name = benchmark_of(spec).application.oracle.format_map(spec.params)

    def without(cause: str) -> Verdict:
        observer.notice(
            f"{spec.app} is checked against its sequential run, and not in SQL: {cause}"
        )
        return _SEQUENTIAL

    if not name:
        yield lambda: _SEQUENTIAL
    elif not find_spec("duckdb"):
        yield lambda: without("that needs DuckDB, which `pip install duckdb` brings.")
    elif (spec.items or 0) > MOST_ITEMS:
        yield lambda: without(f"that takes at most {MOST_ITEMS:,} items.")
    else:
        with TemporaryDirectory(prefix="spbench-") as folder:
            stream, records = job["streams"][0], Path(folder, "records.csv")
            stream["output_path"] = stream["output_path"] or str(Path(folder, "results.csv"))

            def judge() -> Verdict:
                try:
                    _write_records(spec, job, records)
                    fault = first_difference(
                        name,
                        spec.params,
                        records,
                        Path(stream["output_path"]),
                        "digests_lines" not in job,
                    )
                except BeyondOracleError as error:
                    return without(str(error))
                return Verdict("wrong_output", fault) if fault else _SQL

            yield judge
