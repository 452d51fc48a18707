"""A parameter's default is named wherever other runs give that parameter another value."""

import numpy as np
import pytest

import spbench


@pytest.fixture
def runs(backend):
    benchmarks = ["synthetic_sequential", "synthetic_threads_farm"]
    spbench.run(benchmarks, param={"stages": 1})
    spbench.run(benchmarks[::-1], param={"stages": 3})
    return spbench.load()


def test_each_panel_is_titled_with_its_value_and_has_the_bars_in_one_order(runs):
    first = spbench.plot(runs, "bars", metric="throughput", panels="stages", output="a.svg")
    panels = [x for x in np.ravel(first)[0].figure.axes if x.get_title()]
    assert [x.get_title() for x in panels] == ["stages=1", "stages=3"]
    one, other = ([label.get_text() for label in x.get_yticklabels()] for x in panels)
    assert one == other


def test_a_table_has_the_default_in_its_cell(runs):
    assert spbench.export(runs, "markdown", metric="throughput").count("stages=1") == 2
