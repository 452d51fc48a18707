"""No text of a figure is cut or lies on another, in the hardest cases that a figure takes."""

import numpy as np
import pytest
from pictures import faults_of, store_runs

import spbench


@pytest.fixture(
    scope="module",
    params=[(1, 1, False, 1, 1), (4, 3, False, 2, 2), (12, 1, True, 1, 1)],
    ids=["one line", "three applications", "twelve long labels"],
)
def case(request, tmp_path_factory):
    *shape, size = request.param
    store_runs(folder := tmp_path_factory.mktemp("runs"), *shape)
    return spbench.load(folder), size


def chosen(runs, kind):
    if kind in ("rate", "tradeoff", "operators"):
        return runs[runs.latency_monitor if kind == "operators" else runs.frequency.notna()]
    runs = runs[runs.frequency.isna() & ~runs.latency_monitor]
    if kind not in ("heatmap", "batches"):
        runs = runs[runs.batch_size == 1]
    return runs if kind in ("heatmap", "speedup", "scaling") else runs[runs.nthreads == 2]


@pytest.mark.parametrize(
    "kind",
    [
        "speedup",
        "scaling",
        "batches",
        "rate",
        "tradeoff",
        "heatmap",
        "spectrum",
        "trace",
        "bars",
        "operators",
    ],
)
def test_nothing_overlaps_or_is_cut(case, kind):
    runs, size = case
    metric = "throughput" if kind in ("trace", "bars", "batches") else None
    axes = spbench.plot(chosen(runs, kind), kind, metric=metric, size=size, output="a.svg")
    figure = np.ravel(axes)[0].figure
    assert figure.get_figwidth() == {1: 3.33, 2: 7}[size]
    assert faults_of(figure) == []


@pytest.mark.parametrize("kind", ["breakdown", "timeline"])
def test_nor_in_the_pictures_of_stages(kind):
    labels = [
        f"a long label that says what was changed before this run, number {n}" for n in (1, 2)
    ]
    spbench.run(
        "synthetic_tbb_farm",
        nthreads=[1, 8],
        label=labels,
        param={"stages": 3, "work_us": 500},
        items=200,
        latency_monitor=True,
    )
    assert faults_of(np.ravel(spbench.plot(None, kind, size=1, output="a.svg"))[0].figure) == []


def test_the_check_finds_both_faults(case):
    figure = spbench.plot(chosen(case[0], "rate"), "rate", output="a.svg").figure
    for x in (0.99, 0.98):
        figure.text(x, 0.5, "too far to the right")
    assert {"cut: too far to the right", "too far to the right on too far to the right"} <= set(
        faults_of(figure)
    )
