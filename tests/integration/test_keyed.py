"""Keyed operators among other operators, under every PPI, against a plain loop."""

import shutil
from pathlib import Path

import pytest
from support import PARALLEL_PPIS, codes, needing, new, own_warnings, run, run_ok

import spbench

pytestmark = pytest.mark.usefixtures("quick_builds")
SHAPES = ("k", "kmm", "mmk", "kk", "sks", "mkmsmk")
HONOUR_WORKERS = [
    needing(f"synthetic_{name}", f"chain_{name}")
    for name in ("threads_pipe-farm", "omp_pipe-farm", "ff_pipe-farm", "ff_a2a_pipe-farm")
]


@pytest.fixture(autouse=True)
def _application(cli, quick_builds):
    source = new(cli, "new-app -app chain -operators Step")
    shutil.copy(Path(__file__).with_name("keyed_chain.cpp"), source)
    params = "params: {shape: {type: text, default: k}, fail_at: {type: integer, default: -1}}"
    source.with_name("app.yaml").write_text(
        f"classes: {{test: 1000}}\nserialises: true\n{params}\n"
    )


def expected(shape, items):
    values = list(range(items))
    for letter in shape:
        states = {}
        for item, value in enumerate(values):
            key = {"m": item, "s": 0, "k": value % 54}[letter]
            values[item] = states[key] = (31 * states.get(key, 0) + 7 * value + 1) % 1_000_003
    return [str(value) for value in values]


def output(row):
    assert row["status"] == "ok", row["error"]
    return Path(row["output"]).read_text().splitlines()


def workers_in_explanation(row):
    """Also checks that the explanation's parts add up to the run's own mean."""
    found = spbench.explain(row["run_dir"]).iloc[0]
    whole_ms = row[f"{found.split_of}_mean_ms"]
    assert sum(each["ms"] for each in found.parts) == pytest.approx(whole_ms, rel=1e-3)
    assert min(each["ms"] for each in found.parts) >= 0
    return [each["workers"] for each in found.stages[1:-1]]


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
def test_every_farm_divides_keys_and_drains_after_a_failure(ppi):
    options = {"app": "chain", "ppi": ppi, "nthreads": 3, "items": 300, "output": "out/"}
    for shape in SHAPES:
        for batch in (1, 7):
            timed = shape == SHAPES[-1]
            for row in run(
                None, param={"shape": shape}, batch=batch, latency_monitor=timed, **options
            ):
                divides = row["pattern"] != "pipeline"
                last = "parallel" if divides else "serial"
                assert output(row) == [*expected(shape, 300), last], (row["benchmark"], shape)
                assert row["nthreads"] == (3 if divides else 1)
                assert "keyed_serial" not in codes(row)
                if timed and divides:
                    assert workers_in_explanation(row) == [3, 3, 3, 1, 3, 3]
    for shape in ("k", "mkmk"):
        for row in run(None, param={"shape": shape, "fail_at": 100}, batch=3, **options):
            assert (row["status"], "a planted failure" in row["error"]) == ("failed", True)


@pytest.mark.parametrize("bench", HONOUR_WORKERS)
def test_each_keyed_operator_has_its_own_number_of_workers(bench):
    options = {"nthreads": 2, "items": 300, "batch": 2, "latency_monitor": True, "output": "out"}
    row = run_ok(bench, param={"shape": "kmkkk"}, workers="k0=5,m1=1,k2=3,k3=1", **options)
    assert output(row) == [*expected("kmkkk", 300), "parallel"]
    assert workers_in_explanation(row) == [5, 1, 3, 1, 2]
    assert "keyed_serial" not in codes(row)
    assert row["routes_keys"]


@pytest.mark.parametrize("ppi", [needing(f"synthetic_{x}_farm", x) for x in ("tbb", "taskflow")])
def test_nthreads_is_the_whole_pool_where_the_only_operator_is_keyed(ppi):
    rows = run(f"chain_{ppi}_farm", nthreads=[1, 2], items=50)
    assert [(row["nthreads"], row["threads_seen"]) for row in rows] == [(1, 1), (2, 2)]


def test_a_ppi_that_does_not_divide_keys_says_so(cli):
    new(cli, "new -ppi mine -from synthetic_threads_farm")
    for shape, nthreads, names in (("k", 1, []), ("k", 3, ["k0"]), ("kmsk", 3, ["k0", "k3"])):
        row = run_ok("chain_mine", param={"shape": shape}, nthreads=nthreads, items=50, output="o")
        assert (output(row), row["routes_keys"]) == ([*expected(shape, 50), "serial"], None)
        said = [each["message"] for each in own_warnings(row) if each["code"] == "keyed_serial"]
        assert [each.split(",")[0] for each in said] == [
            f"The keyed operator {name} ran on one worker and not on 3" for name in names
        ]


@pytest.mark.parametrize("bench", [needing("synthetic_mpi", "chain_mpi")])
def test_ranks_do_not_divide_keys_and_say_so(bench):
    row = run_ok(bench, param={"shape": "mk"}, nthreads=2, items=50, output="out")
    assert output(row) == [*expected("mk", 50), "serial"]
    assert "keyed_serial" in codes(row)
