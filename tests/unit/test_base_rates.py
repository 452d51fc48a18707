"""Runs with a rate in percent share one measurement of the unpaced rate."""

import json
from pathlib import Path

import pytest
from campaigns import good_runs, write
from fake_backend import disturbs, ends_well, fails, reports
from matplotlib.figure import Figure
from support import SEQUENTIAL, run

import spbench

# Unpaced, these 500 items take one second.
OPTIONS = {"items": 500, "param": {"sleep_us": 2000}}
SLOW = reports(elapsed_s=2.0)


@pytest.fixture(autouse=True)
def _no_plots_are_drawn(monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)


def campaign(keys, repeat=1, **options):
    entry = f"{{bench: {SEQUENTIAL}, items: 500, param: {{sleep_us: 2000}}, {keys}}}"
    write(f"repeat: {repeat}\nruns:\n- {entry}")
    return spbench.campaign("c.yaml", **options)


def test_repetitions_share_a_base_and_other_configurations_have_their_own(backend):
    backend.script = [SLOW]
    rows = run("synthetic_threads_farm", nthreads=[1, 2], frequency="30%", repeat=3, **OPTIONS)
    assert [(x["unpaced_rate"], x["frequency"]) for x in rows] == [(250, 75), (1000, 300)] * 3


def test_a_base_outlives_a_failed_run_and_a_failed_base_is_measured_again(backend):
    backend.script = [fails("unpaced"), SLOW, fails("paced")]
    rows = run(frequency="50%", repeat=3, **OPTIONS)
    assert [(row["error"], row["unpaced_rate"]) for row in rows] == [
        ("unpaced", None),
        ("paced", 250),
        (None, 250),
    ]


@pytest.mark.parametrize(
    ("redo", "rate", "warned"), [(0, 125, True), (1, 250, True), (2, 500, False)]
)
def test_a_disturbed_base_is_redone_or_else_every_run_says_so(backend, redo, rate, warned):
    backend.script = [disturbs(75, slowdown=4), disturbs(50, slowdown=2)][: redo + 1]
    rows = run(frequency="50%", repeat=2, redo_disturbed=redo, **OPTIONS)
    found = [(x["unpaced_rate"], "unpaced_rate_suspect" in x["warnings"]) for x in rows]
    assert found == [(rate, warned)] * 2
    assert len(good_runs()) == 2


def test_shares_arrivals_and_seeds_of_a_campaign_have_one_base_also_when_it_resumes(backend):
    backend.script = [disturbs(50, slowdown=2)]
    rows = campaign("frequency: [30%, 60%], arrival: [fixed, poisson], seed: [0, 1]", repeat=2)
    assert sorted(rows.frequency) == [75] * 8 + [150] * 8
    assert list(campaign("frequency: 30%", repeat=3).frequency) == [75] * 3
    (row,) = campaign("frequency: 10%").itertuples()
    assert (row.frequency, "unpaced_rate_suspect" in row.warnings) == (25, True)
    assert list(campaign("frequency: 10%, batch: 2").frequency) == [50]


def test_a_run_that_records_other_settings_than_it_was_given_keeps_its_base(backend):
    write("runs:\n- {bench: synthetic_threads_farm, nthreads: 2, duration: 1, frequency: 10%}")
    backend.script = [SLOW, reports(nthreads=1)]
    (first,) = spbench.campaign("c.yaml").unpaced_rate
    write(f"repeat: 2\n{Path('c.yaml').read_text()}")
    assert list(spbench.campaign("c.yaml").unpaced_rate) == [first] * 2


def test_stored_runs_with_bases_of_their_own_give_their_median():
    folders = campaign("frequency: 10%", repeat=3).run_dir
    for folder, rate in zip(folders, (900, 400, 300), strict=True):
        document = json.loads((file := Path(folder, "run.json")).read_text())
        document["summary"]["unpaced_rate"] = rate
        file.write_text(json.dumps(document))
    assert list(campaign("frequency: 10%", repeat=5).unpaced_rate) == [900, 400, 300, 400, 400]


@pytest.mark.parametrize(("changed", "shared"), [("redo", False), ("keep", True)])
def test_a_base_lasts_as_long_as_its_runs_are_pooled(cli, backend, changed, shared):
    entry = "runs:\n- {bench: wordcount_sequential, input: in.txt, duration: 1, frequency: 1%}"
    write("one two", "in.txt")
    write(entry)
    backend.script = [ends_well, SLOW]  # The first run only tries the input out.
    (first,) = spbench.campaign("c.yaml").unpaced_rate
    write("one one", "in.txt")
    write(f"repeat: 2\n{entry}")
    rows = cli(f"campaign c.yaml -changed {changed} -json").rows
    assert {row["unpaced_rate"] for row in rows} == {first if shared else 2 * first}
