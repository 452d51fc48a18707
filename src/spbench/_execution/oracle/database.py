"""Computes a query's results with DuckDB, from its records and the SQL files beside this module."""

import math
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from spbench._util.spreadsheets import FORMULA

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_HERE = Path(__file__).parent
_MOST_RESULT_BYTES = 1 << 30
_FORMAT = (
    "header = true, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', auto_detect = false"
)


class BeyondOracleError(Exception):
    """The oracle cannot say whether these results are right."""


def _variables(params: Mapping[str, str]) -> dict[str, object]:
    window = int(params.get("window", 1))
    slide = int(params.get("slide", window))
    early_ms = int(params["early_ms"]) if float(params.get("early", 0)) else 0
    return {
        **params,
        **{"window": window, "slide": slide, "pane": math.gcd(window, slide)},
        "by_count": params.get("unit") == "items",
        "lateness": int(params.get("lateness", 0)) + early_ms,
    }


def _load(database: "DuckDBPyConnection", table: str, file: Path, types: Mapping[str, str]) -> None:
    """Each byte becomes one character, so that text in any encoding compares as its bytes do."""
    text = file.with_name(f"{table}.utf-8")
    with (
        file.open(encoding="latin-1", newline="") as source,
        text.open("w", encoding="utf-8", newline="") as copy,
    ):
        shutil.copyfileobj(source, copy)
    options = f"columns = $types, null_padding = {table == 'records'}, {_FORMAT}"
    database.execute(
        f"CREATE TABLE {table} AS FROM read_csv($file, {options})",
        {"file": str(text), "types": types},
    )


def _compare(
    database: "DuckDBPyConnection", name: str, records: Path, results: Path, is_guarded: bool
) -> str | None:
    with records.open(encoding="latin-1") as file:
        fields = file.readline().rstrip("\n").split(",")
    _load(database, "records", records, dict.fromkeys(fields, "VARCHAR"))
    # A folder of queries has a file of the same name, with what they share.
    for part in dict.fromkeys(("common", name.partition("/")[0], name)):
        database.execute((_HERE / f"{part}.sql").read_text("utf-8"))
    described = database.execute("DESCRIBE expected").fetchall()
    _load(database, "results", results, {column: kind for column, kind, *_ in described})
    for column in (name for name, kind, *_ in described if kind == "VARCHAR" and is_guarded):
        quoted = '"{}"'.format(column.replace('"', '""'))
        plain = f"regexp_replace({quoted}, ?, ?)"
        database.execute(f"UPDATE results SET {quoted} = {plain}", [f"^'({FORMULA})", r"\1"])
    for one, other, what in (("expected", "results", "lacks"), ("results", "expected", "has")):
        differing = f"FROM (FROM {one} EXCEPT ALL FROM {other}) ORDER BY ALL LIMIT 1"
        if row := database.execute(differing).fetchone():
            line = ",".join("" if each is None else str(each) for each in row)
            return f"unlike the same query in SQL, the output {what} the line {line[:200]!r}"
    return None


def first_difference(
    name: str, params: Mapping[str, str], records: Path, results: Path, is_guarded: bool
) -> str | None:
    """Says how `results` differs from what the SQL file `name` gives for `records`, if it does.

    With `is_guarded`, text in the results that is like a formula has an apostrophe before it.
    """
    import duckdb

    if results.stat().st_size > _MOST_RESULT_BYTES:
        raise BeyondOracleError("that takes at most 1 GB of results.")
    settings: dict[str, str | bool | int | float | list[str]] = {
        **dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False),
        "temp_directory": str(records.with_name("spill")),
    }
    try:
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            for key, value in _variables(params).items():
                database.execute(f'SET VARIABLE "{key}" = ?', [value])
            return _compare(database, name, records, results, is_guarded)
    except duckdb.Error as error:
        raise BeyondOracleError(f"DuckDB says: {str(error).splitlines()[0]}") from None
