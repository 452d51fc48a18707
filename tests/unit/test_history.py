"""`history`, on real repositories and the fake backend, and its search in simulation."""

import json
import random
import shutil
from pathlib import Path

import pytest
from fake_backend import disturbs
from history import found_steps, share_right
from repositories import FOLDER, commit, fake_project, git, snapshot

import spbench
from spbench._analysis.change_points import change_points
from spbench._experiments import repository
from spbench._experiments.history.search import StepSearch
from spbench._results.read import read_rows
from spbench._util import paths

FLAGS = "-bench synthetic_mine -items 5"
HISTORY = f"history main {FLAGS} -repeat 1"


@pytest.fixture
def first(backend, monkeypatch, tmp_path):
    yield from fake_project(backend, monkeypatch, tmp_path)


def with_costs(first, *costs):
    return [first, *(commit({"include/cost.h": str(each)}) for each in costs)]


def steps(rows):
    return {x["commit"]: round(x["change"], 3) for x in rows if x["change"]}


def test_a_planted_step_is_named_and_a_second_command_makes_no_run(cli, first):
    commits = with_costs(first, *[1] * 5, "oops", *[1] * 5, *[2] * 8)
    before = snapshot(".")
    result = cli(f"history {first}..main {FLAGS} -repeat 1 -json")
    assert (result.code, steps(result.rows)) == (0, {commits[12]: 0.5})
    assert [x["commit"] for x in result.rows] == commits
    assert [x["status"] for x in result.rows] == ["ok"] * 6 + ["failed"] + ["ok"] * 13
    assert "error: no number" in result.rows[6]["note"]
    assert (paths.results() / "history.png").read_bytes().startswith(b"\x89PNG")
    assert snapshot(".") == before
    order = [commits.index(x["source_commit"]) for x in read_rows(paths.results())]
    assert len(order) == 19 + 20
    assert order[:19] != sorted(order[:19])
    assert cli(f"{HISTORY} -json").rows == result.rows
    assert len(read_rows(paths.results())) == len(order)


def test_bisection_finds_two_steps_and_passes_over_a_broken_commit(first):
    commits = with_costs(first, 1, 1, 2, 2, 2, 2, 2, 2, "oops", 4, 4, 4, 4, 4)
    found = spbench.history("HEAD", bench="synthetic_mine", items=5, repeat=1, max_commits=2)
    found = found.set_index("commit")
    assert found["change"].dropna().round(3).to_dict() == {commits[3]: 0.5, commits[10]: 0.5}
    assert "1 commit before it" in found["note"][commits[10]]
    assert "skipped" in set(found["status"])


def test_a_nightly_jobs_runs_are_used_and_its_false_step_is_not_believed(cli, first, backend):
    def slow(outcome):
        outcome.summary["elapsed_s"] *= 2

    for night in range(4):
        commit()
        backend.script = [slow] * (night > 1)
        cli(f"exec {FLAGS} -label nightly")
    cli("exec -bench synthetic_mine -items 6")
    result = cli(f"history HEAD~3.. {FLAGS} -repeat 1 -json")
    assert "Using 4 of 5 stored runs" in result.err
    assert result.rows[0]["value"] == pytest.approx(2 * result.rows[3]["value"])
    assert [x["verdict"] for x in result.rows] == [None] * 4
    assert "history" not in {x["label"] for x in read_rows(paths.results())}


def test_a_subject_stays_text(cli, first):
    Path("include/cost.h").write_text("2")
    git("commit", "-qam", "<b>a|b\x1b[0m")
    out = cli(f"{HISTORY} -markdown -plot ../trend.svg").out
    assert "| &lt;b&gt;a\\|b?\\[0m | worse |" in out
    assert "-50.0%" in Path("../trend.svg").read_text()
    assert "throughput changed by -50.0%" in cli(HISTORY).out


def test_bad_input_is_named(cli, first, monkeypatch):
    with_costs(first, 1, 1)
    for span, cause in (
        ("main..main", "no two commits"),
        ("nope..main", "no commit nope"),
        ("main..--all", "not a ref"),
        ("HEAD^...main", "A..B"),
    ):
        cli(f"history {span} {FLAGS}").refused(cause)
    cli("history main -bench nope").refused("no such benchmark")
    cli("history main -bench synthetic_sequential").refused("none of your code")
    cli(f"{HISTORY} -frequency 50%").refused("items per second")
    cli(f"{HISTORY} -plot a.txt").refused("-plot a.txt")
    cli(f"{HISTORY} -metric energy_j").refused("did not measure")
    shutil.rmtree(FOLDER)
    commit({"spbench-own/config.yaml": "format: 1"})
    result = cli(f"history HEAD^.. {FLAGS}")
    assert (result.code, "fewer than two commits" in result.err) == (1, True)
    git("clone", "-q", "--depth=2", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    cli(HISTORY).refused("shallow", "--unshallow")


def test_change_points_of_exact_levels():
    assert change_points([0] * 5 + [1] + [0] * 5 + [0.01] * 5 + [2], 0.1) == [5, 6, 16]
    assert change_points([0, 1], 0.1) == [1]
    assert change_points([3] * 20, 0) == []


def test_simulated_steps_are_found_and_flat_histories_have_none():
    assert share_right(50, 0.9, 100) >= 0.95
    assert share_right(50, 1.0, 100) >= 0.95
    assert found_steps([1] * 300 + [2] * 400 + [1] * 300, random.Random(1)) == [300, 700]


def with_notes(backend, monkeypatch, *notes):
    """Makes a commit for each value of the note `hits`."""
    run = backend.run

    def noting(request):
        outcome = run(request)
        folder = request.benchmark.adapter.own.flags[0].removeprefix("-I")
        outcome.summary["notes"] = {"hits": float(Path(folder, "hits").read_text())}
        return outcome

    monkeypatch.setattr(backend, "run", noting)
    return [commit({"include/hits": str(each)}) for each in notes]


@pytest.mark.parametrize(
    ("notes", "direction", "verdict"),
    [
        ((8, 8, 4), ":higher", "worse"),
        ((8, 8, 4), "", "better"),
        ((0, 0, 500), ":lower", "worse"),
        ((-8, -8, -4), ":higher", "better"),
    ],
)
def test_a_note_has_its_direction_and_any_sign(
    cli, first, backend, monkeypatch, notes, direction, verdict
):
    commits = with_notes(backend, monkeypatch, *notes)
    command = f"history {commits[0]}.. {FLAGS} -repeat 1 -max-commits 2 -metric note_hits"
    out = cli(f"{command}{direction} -plot ../trend.svg").out
    assert f"{verdict.capitalize()} at {commits[2][:12]}" in out
    assert "No step" not in out
    assert ("is taken as better" in out) == (not direction)
    assert f"{commits[2][:7]}: " in Path("../trend.svg").read_text()


def test_a_commit_that_fails_during_bisection_gets_no_other_commit_blamed():
    asked = []

    def compare(*places):
        asked.append(places)
        return None if asked[1:] else {"verdict": "worse", "ratio": 0.5}

    search = StepSearch(compare, lambda place: place > 0 or len(asked) < 2, 0.05)
    assert [each.located for each in search.steps({0: 2, 20: 1})] == [False]
    assert len(asked) == 2


@pytest.mark.parametrize("key", ["compiler", "flags", "spbench", "git_commit"])
def test_runs_of_another_toolchain_are_not_used(cli, first, key):
    commit()
    file = Path(cli(f"exec {FLAGS} -json").rows[0]["run_dir"], "run.json")
    stored = json.loads(file.read_text())
    stored["machine"][key] = "other"
    file.write_text(json.dumps(stored))
    assert "Using 0 of 1 stored runs" in cli(f"{HISTORY}").err


def test_a_step_in_the_work_is_not_confirmed(cli, first):
    file = Path(FOLDER, "benchmark.yaml")
    text = file.read_text() + "params: {depth: {type: integer, default: %d}}"
    start = commit({file: text % 1})
    commit({file: text % 2, "include/cost.h": "2"})
    for _ in range(2):  # The second command finds the stored pairs.
        row = cli(f"history {start}.. {FLAGS} -repeat 1 -json").rows[1]
        assert row["verdict"] == "inconclusive"
        assert "depth is 1 against 2" in row["note"]


def test_a_commit_whose_submodule_is_gone_is_passed_over(cli, first):
    commit({"a": "1"}, "part")
    git("-c", "advice.addEmbeddedRepo=false", "add", "part")
    commit()
    shutil.rmtree("part/.git")
    commit({"a": "2"}, "part")
    commit()
    assert [x["status"] for x in cli(f"{HISTORY} -json").rows] == ["ok", "failed", "ok"]


def test_no_option_of_a_recent_git_is_needed(first, monkeypatch):
    real, second = repository.git, commit()

    def older(folder, *words):
        assert not {"--end-of-options", "--no-commit-header"} & set(words)
        return real(folder, *words)

    monkeypatch.setattr(repository, "git", older)
    assert repository.Repository.current().commits_of("main") == {first: "Change", second: "Change"}


def test_a_commit_with_disturbed_runs_is_marked(cli, first, backend):
    with_costs(first, 1, 1)
    backend.script = [disturbs(20)]
    assert cli(f"{HISTORY} -plot trend.svg").out.count("1 (1 disturbed)") == 1
    assert "has disturbed runs" in Path("trend.svg").read_text()
    assert sorted(x["disturbed_runs"] for x in cli(f"{HISTORY} -json").rows) == [0, 0, 1]
