"""Percentiles from a stored histogram, against the harness's own."""

import pytest
from support import run

import spbench


def test_one_runs_histogram_gives_the_harnesss_own_percentiles():
    (row,) = run(items=3000, frequency=50_000, param={"work_us": 5, "jitter": 1})
    table = spbench.percentiles(percentiles=[50, 90, 99, 99.9])
    assert len(table) == 2 * 4
    for line in table.itertuples():
        name = f"{line.percentile:g}".replace(".", "")
        assert line.value == pytest.approx(
            row[line.metric.replace("_ms", f"_p{name}_ms")], rel=1e-12
        )
