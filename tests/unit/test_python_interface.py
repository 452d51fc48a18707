"""What an editor, a notebook and a shell are told about spbench."""

import ast
import inspect
import os
import re
import sys
import textwrap
from types import SimpleNamespace

import pytest
from support import SEQUENTIAL

import spbench
from spbench._cli.main import cli as commands

FUNCTIONS = [name for name in spbench.__all__ if inspect.isfunction(getattr(spbench, name))]
# These flags change nothing, or are about printing or filtering, which a frame does in Python.
ONLY_AT_A_SHELL = {"latency", "throughput", "resource_usage", "markdown", "allow_inconclusive"}
FILTERS = {"results", "benchmark", "app", "ppi", "label", "where", "json"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_typed_and_the_docstring_has_an_example_that_fits_them(name):
    function = getattr(spbench, name)
    parameters = inspect.signature(function).parameters
    assert [x for x, each in parameters.items() if each.annotation is each.empty] == []
    blocks = re.findall(r"(?m)(?:^    .*\n?)+", inspect.getdoc(function))
    calls = [
        node
        for block in blocks
        for node in ast.walk(ast.parse(textwrap.dedent(block)))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == f"spbench.{name}"
    ]
    assert calls
    assert {x.arg for call in calls for x in call.keywords} <= {*parameters, "items"}


@pytest.mark.parametrize(
    ("name", "command", "lacking"),
    [
        ("run", "exec", set()),
        ("campaign", "campaign", set()),
        ("sustain", "sustain", {"frequency"}),
        ("tune", "tune", set()),
        ("explain", "explain", {"where"}),
        ("history", "history", {"json"}),
        ("compare", "compare", {"json", "print"}),
        ("plot", "plot", FILTERS),
        ("export", "export", FILTERS),
        ("paced", "pace", {"json", "quiet"}),
    ],
)
def test_every_flag_is_a_keyword(name, command, lacking):
    keywords = {
        "benchmark" if x == "bench" else x
        for x in inspect.signature(getattr(spbench, name)).parameters
    }
    flags = {each.flag.key for each in commands.commands[command].params if hasattr(each, "flag")}
    assert flags - keywords - ONLY_AT_A_SHELL - lacking == set()


def test_every_keyword_of_run_is_accepted():
    parameters = inspect.signature(spbench.run).parameters.values()
    defaults = {x.name: x.default for x in parameters if x.kind is x.KEYWORD_ONLY}
    assert list(spbench.run(SEQUENTIAL, **defaults).status) == ["ok"]


def test_benchmarks_are_those_that_list_prints(cli):
    assert spbench.benchmarks(app="bzip2").to_dict("records") == cli("list -app bzip2 -json").rows
    assert "work_us" in set(spbench.benchmarks(SEQUENTIAL, params=True).param)
    with pytest.raises(spbench.UsageError, match="Did you mean"):
        spbench.benchmarks(app="bzip")


def test_batch_sizes_can_be_sorted_and_compared_when_one_is_auto():
    spbench.run(SEQUENTIAL, batch_size=[16, "auto", 4], items=40)
    runs = spbench.load()
    mean = (runs["items"] / runs.batches)[1]
    assert (list(runs.batch_size), list(runs.batch_items)) == ([16, "auto", 4], [16, mean, 4])
    assert list(spbench.summarize(runs, "throughput").batch_items) == [16, mean, 4]
    assert list(spbench.load(batch_items=lambda n: 3 < n < 5).batch_size) == [4]
    with pytest.raises(spbench.UsageError, match="use batch_items"):
        spbench.load(batch_size=lambda n: n > 1)


def test_a_notebook_shows_progress_as_text_and_then_nothing(monkeypatch, capsys):
    shown = []

    def display(contents, **_):
        shown.append(contents["text/html"])
        return SimpleNamespace(update=display)

    ipython = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=1), display=SimpleNamespace(display=display)
    )
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    spbench.run(SEQUENTIAL, label=["<a>", "<b>"])
    assert any('value="0.500"' in each and "&lt;b&gt;" in each for each in shown)
    assert (shown[-1], *capsys.readouterr()) == ("", "", "")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("expl", ["explain"]),
        ("exec -batch-s", ["-batch-size"]),
        ("exec --dur", ["--duration"]),
        ("exec -bench bzip2_se", ["bzip2_seq_ns", "bzip2_sequential"]),
        ("exec -ppi omp -bench x,lane_omp_f", ["x,lane_omp_farm", "x,lane_omp_farm-pipe"]),
        ("exec -bench synthetic_sequential -param wor", ["work_us="]),
        ("exec -bench bzip2_sequential -param work", []),
        ("exec -bench ysb_tbb_key-farm -param inner=p", ["inner=pane-farm"]),
        ("exec -app bzip2 -input sm", ["small"]),
        ("exec -arrival p", ["poisson"]),
        ("exec -bench nosuch -param w", []),
        ("plot -kind he", ["heatmap"]),
        ("export -metric throughput,sp", ["throughput,speedup"]),
    ],
)
def test_completion(cli, line, expected):
    asked = {"_SPBENCH_COMPLETE": "bash_complete", "COMP_WORDS": f"spbench {line}"}
    result = cli("", env=os.environ | asked | {"COMP_CWORD": str(len(line.split()))})
    assert (sorted(x.removeprefix("plain,") for x in result.out.split()), result.err) == (
        expected,
        "",
    )
