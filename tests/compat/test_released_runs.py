"""New runs go on from what each release stored. These tests need the built-in benchmarks."""

import csv
import json
import shutil

import observe
import pytest
from released import assert_columns_kept, assert_kept, cases, each_release, read
from support import run_ok

import spbench


def contents(folder):
    """Every file in the folders of the runs."""
    return {each: each.read_bytes() for each in folder.glob("*/**/*") if each.is_file()}


def csv_rows(file):
    with file.open(newline="") as opened:
        return list(csv.DictReader(opened))


@each_release
def test_a_new_run_is_added_and_nothing_is_lost(release, tmp_path):
    results = shutil.copytree(release / "results", tmp_path / "results")
    before = contents(results)
    new = run_ok(items=5, results=results)

    assert before.items() < contents(results).items()
    old = csv_rows(release / "results/runs.csv")
    ids = sorted([*(row["run_id"] for row in old), new["run_id"]])
    assert sorted(spbench.load(results)["run_id"]) == ids
    listed = csv_rows(results / "runs.csv")
    assert sorted(row["run_id"] for row in listed) == ids
    # When columns have been added, runs.csv is made again, with the folders' present paths.
    assert_kept(
        {row["run_id"]: {key: x for key, x in row.items() if key != "run_dir"} for row in old},
        {row["run_id"]: row for row in listed},
    )


def copy_campaign(release, tmp_path, build=None):
    """Copies the half-finished campaign as if this machine had made it, and returns its results.

    `build` replaces the half of each fingerprint that stands for the build.
    """
    here = run_ok(items=1, results=tmp_path / "elsewhere")
    machine = {key: here[key] for key in ("host", "machine_id")}
    shutil.copytree(release / "campaigns", tmp_path, dirs_exist_ok=True)
    for file in (tmp_path / "results").rglob("run.json"):
        run = read(file)
        run["machine"] |= machine
        run["summary"] |= machine
        if build:
            run["summary"]["fingerprint"] = f"{build}-{run['summary']['fingerprint'].split('-')[1]}"
        file.write_text(json.dumps(run))
    return tmp_path / "results"


@each_release
def test_a_campaign_resumes_with_nothing_redone(release, tmp_path, cli):
    results = copy_campaign(release, tmp_path)
    before = contents(results)
    plan = read(release / "campaign-plans.json")["half.yaml"]
    missing = [(row["task"], row["repetition"]) for row in plan if not row["done"]]
    assert 0 < len(missing) < len(plan) / 2

    resumed = cli("campaign half.yaml -changed keep -json")

    assert resumed.code == 0, resumed.err
    assert [(row["task"], row["repetition"]) for row in resumed.rows] == missing
    assert before.items() < contents(results).items()
    runs = spbench.load(results, status="ok")
    assert len(runs) == len(plan)
    assert runs["revision"].isna().all()
    assert len(spbench.summarize(runs, "throughput")) == len(
        spbench.summarize(runs[runs["repetition"] == 1], "throughput")
    ), "a new run is not pooled with the release's run of the same task"


@each_release
def test_a_campaign_names_only_the_build_as_changed(release, tmp_path, cli):
    """The build is marked as another one, so that the message appears under the release too."""
    results = copy_campaign(release, tmp_path, build="0" * 12)
    before = contents(results)
    names = {row["benchmark"] for row in read(release / "campaign-plans.json")["half.yaml"]}
    cli("campaign half.yaml").refused(f"changed: the build of {', '.join(sorted(names))}. ")
    assert contents(results) == before


@pytest.mark.parametrize(("release", "line"), cases("window-plans.json"))
def test_exec_plans_the_same_window_graphs(release, line):
    """The sources follow -nthreads unless their number is given. The release's number was 1."""
    as_released = line if "sources=" in line else f"{line} -param sources=1"
    released = read(release / "window-plans.json")[line]
    assert_kept(released, observe.exec_plan(release, as_released))
    for run in released:
        if run["ppi"] == "threads":
            run["graph"][0]["count"] = run["nthreads"]
    assert_kept(released, observe.exec_plan(release, line))


@each_release
def test_sustain_keeps_its_columns(release):
    assert_columns_kept(read(release / "snapshot/sustain-columns.json"), observe.sustain_columns())
