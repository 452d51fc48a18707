"""One digest for each image application, however it is run, and its known answers."""

from functools import cache
from itertools import cycle

import pytest
from support import PARALLEL_PPIS, codes, run_ok

from spbench._catalog.registry import registry

# Past the end of `test` where that is quick, so that the input loops inside a batch.
ITEMS = {"lane": 79, "person": 4, "ferret": 19}
SETTINGS = [
    {"nthreads": 2, "batch": 1},
    {"nthreads": 3, "batch": 7, "in_memory": True},
    {"nthreads": 2, "batch": "auto", "frequency": 2000},
    {"nthreads": 1, "batch": 2, "in_memory": True},
]
PPI_NAMES = list(dict.fromkeys(each.ppi for each in registry().adapters.values()))


@cache
def sequential_digest(app):
    return run_ok(f"{app}_sequential", items=ITEMS[app])["digest"]


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
@pytest.mark.parametrize("app", ITEMS)
def test_every_benchmark_has_the_sequential_digest(app, ppi):
    turn = PPI_NAMES.index(ppi) % len(SETTINGS)  # Each pattern meets every setting.
    settings = cycle(SETTINGS[turn:] + SETTINGS[:turn])
    for pattern in registry().adapters[ppi].patterns:
        row = run_ok(f"{app}_{ppi}_{pattern}", items=ITEMS[app], **next(settings))
        assert (row["items"], row["digest"]) == (ITEMS[app], sequential_digest(app)), pattern


@pytest.mark.parametrize(
    ("app", "items", "operators"),
    [
        ("lane", 75, "Segment Canny1 HoughT HoughP Bitwise Canny2 Overlap"),
        ("person", 9, "Detect Recognize"),
        ("ferret", 8, "Segmentation Extract Vectorization Rank"),
    ],
)
def test_the_test_class_gives_its_known_answers_on_one_thread(cli, app, items, operators):
    result = cli(f"exec -bench {app}_sequential -test-result -latency-monitor -json")
    (row,) = result.rows
    assert (row["status"], row["items"], row["threads_seen"], row["params"]) == ("ok", items, 1, "")
    assert codes(row) == ["too_few_items"]
    assert row["digest"] != sequential_digest(app)
    with open(f"{row['run_dir']}/operators.csv") as table:  # noqa: PTH123
        assert [line.split(",")[0] for line in table][2:-1] == operators.split()
