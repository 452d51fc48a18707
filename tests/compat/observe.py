"""Describes what the installed spbench offers and gives, as values that JSON can hold.

make.py stores what these functions return under a release, and the tests call them again.
"""

import base64
import csv
import hashlib
import inspect
import io
import json
import os
import re
import tempfile
import time
import warnings
import zlib
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import click
import pandas as pd
from released import MADE_IN, command, copy_own, json_lines

import spbench
from spbench._cli.main import cli


def commands():
    """Each command's arguments and flags. The key `spbench` has the flags before any command."""
    context = cli.make_context("spbench", [], resilient_parsing=True)
    found = {name: cli.get_command(context, name) for name in cli.list_commands(context)}
    described = {}
    for name, each in {"spbench": cli, **found}.items():
        params = each.get_params(click.Context(each, parent=context))
        described[name] = {
            "arguments": [x.name for x in params if isinstance(x, click.Argument)],
            "flags": [
                {"spellings": [*x.opts, *x.secondary_opts], "takes_value": not x.is_flag}
                for x in params
                if isinstance(x, click.Option)
            ],
        }
    return described


def python_names():
    described = {}
    for name in spbench.__all__:
        value = getattr(spbench, name)
        if inspect.isclass(value):
            described[name] = {"bases": {each.__name__: True for each in value.__mro__}}
        elif callable(value):
            parameters = inspect.signature(value).parameters.values()
            described[name] = {"parameters": [_parameter(each) for each in parameters]}
        else:
            described[name] = {"type": type(value).__name__}
    return described


def _parameter(parameter):
    default = None if parameter.default is parameter.empty else repr(parameter.default)
    return {"name": parameter.name, "kind": parameter.kind.name, "default": default}


def benchmarks():
    return {
        row["benchmark"]: {key: row[key] for key in ("app", "ppi", "pattern")}
        for row in json_lines("list")
    }


def parameters():
    return {
        f"{row['of']} {row['param']}": {key: row[key] for key in ("type", "default")}
        for row in json_lines("list -params")
    }


def inputs():
    return {
        f"{row['app']} {row['input']}": {"collection": row["collection"]}
        for row in json_lines("list-inputs")
    }


def operator_names():
    return {row["app"]: row["operators"] for row in json_lines("list-apps")}


CATALOG = {each.__name__: each for each in (benchmarks, parameters, inputs, operator_names)}


def include_folder():
    return Path(command("version -include").strip())


def columns(frame):
    # The unit of a time depends on the version of pandas.
    return {name: re.sub(r"\[[mun]?s, ", "[", str(kind)) for name, kind in frame.dtypes.items()}


def sustain_columns():
    """The first probe fails, which ends the search at once."""
    with tempfile.TemporaryDirectory() as results, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        return columns(spbench.sustain("synthetic_sequential", param="fail_at=0", results=results))


@contextmanager
def _in_utc():
    """SPBench's logs have local times."""
    try:
        with mock.patch.dict(os.environ, TZ="UTC"):
            time.tzset()
            yield
    finally:
        time.tzset()


def _classic_log(release):
    with _in_utc():
        return spbench.load(release / "log")


def _compare(release, base, candidate, **options):
    return spbench.compare(base, candidate, results=release / "results", **options)


def _runs(release, **filters):
    return spbench.load(release / "results", **filters)


TABLES = {
    "load": _runs,
    "load-runs-csv": lambda x: spbench.load(x / "results/runs.csv"),
    "load-classic-log": _classic_log,
    "load-filtered": lambda x: _runs(x, benchmark="*_farm", warnings="too_few_items", nthreads=2),
    "trace": lambda x: spbench.trace(_runs(x, label="wave")),
    "traces": lambda x: spbench.traces(_runs(x)),
    "operators": lambda x: spbench.operators(_runs(x)),
    "switches": lambda x: spbench.switches(_runs(x)),
    "sources": lambda x: spbench.sources(_runs(x)),
    "summarize": lambda x: spbench.summarize(_runs(x)),
    "summarize-by": lambda x: spbench.summarize(_runs(x), "p99,cpu_s", by="ppi", confidence=0.9),
    "summarize-sources": lambda x: spbench.summarize(spbench.sources(_runs(x))),
    "percentiles": lambda x: spbench.percentiles(_runs(x), [50, 99]),
    "compare": lambda x: _compare(x, "before", "after", ignore="params"),
    "compare-unmatched": lambda x: _compare(x, "before", "after"),
    "compare-failed": lambda x: _compare(x, "before", "failed", ignore="params"),
    "compare-pairs": lambda x: _compare(x, "pair:base", "pair:candidate", ignore="params"),
}


def rows_of(frame, folder):
    """The frame's rows as plain values, with paths that do not depend on where `folder` is."""

    def plain(value):
        if pd.isna(value):
            return None
        if isinstance(value, pd.Timestamp):
            return value.isoformat()
        return value.replace(str(folder), MADE_IN) if isinstance(value, str) else value

    return [{key: plain(x) for key, x in row.items()} for row in frame.to_dict("records")]


# The other formats may gain keys. In these, a new key or name would start a new series in a tool.
FIXED_FORMATS = ("github-action", "bencher", "bencher-v0", "hlog", "classic")
FORMATS = ("csv", "json", "gbench", *FIXED_FORMATS)


def export(release, name):
    if name == "classic":
        with tempfile.TemporaryDirectory() as folder:
            write_classic_logs(release, folder)
            return files_in(Path(folder))
    text = spbench.export(release / "results", name).replace(str(release), MADE_IN)
    if name == "csv":
        return list(csv.DictReader(io.StringIO(text)))
    if name == "hlog":
        return [re.sub(r"HISTF\S+", _histogram_hash, line) for line in text.splitlines()]
    return json.loads(text)


def _histogram_hash(match):
    """The compressed bytes depend on the build of zlib, so the hash is of what they expand to."""
    return hashlib.sha256(zlib.decompress(base64.b64decode(match[0])[8:])).hexdigest()[:16]


def write_classic_logs(release, folder):
    with _in_utc(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* configurations, and its .dat files")
        spbench.export(release / "results", "classic", output=folder)


def files_in(folder):
    return {each.name: each.read_text().splitlines() for each in sorted(folder.iterdir())}


@contextmanager
def _temporary_home(release):
    with tempfile.TemporaryDirectory() as folder:
        yield copy_own(release, Path(folder).resolve())


def exec_plan(release, line):
    with _temporary_home(release) as home:
        text = command(f"exec {line} -print -json", home=home, cwd=home)
    return [json.loads(each) for each in text.replace(str(home), MADE_IN).splitlines()]


def campaign_plan(release, line):
    """The planned runs in order. `line` has a file in campaigns/, and any flags."""
    with _temporary_home(release) as home:
        rows = json_lines(f"campaign {line} -print", home=home, cwd=release / "campaigns")
    keys = ("campaign", "benchmark", "task", "repetition", "done")
    return [{key: row[key] for key in keys} for row in rows]
