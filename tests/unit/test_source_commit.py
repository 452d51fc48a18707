"""The commit that runs record, what it keeps apart, and inputs that are matched by content."""

from pathlib import Path

import pytest
from repositories import commit, git, snapshot
from runs import store
from support import SEQUENTIAL, new

import spbench

BENCH = "synthetic_mine"


@pytest.fixture
def source(cli, monkeypatch, tmp_path):
    Path("repository").mkdir()
    monkeypatch.chdir("repository")
    monkeypatch.setenv("SPBENCH_RESULTS", str(tmp_path / "results"))
    return new(cli, "new -ppi mine")


def run(cli, bench=BENCH, more=""):
    return cli(f"exec -bench {bench} -items 5 -json {more}").rows[0]


def pools():
    return list(spbench.summarize(spbench.load(), "throughput")["runs"])


def edit(source):
    source.write_text(source.read_text() + "// edited\n")


def test_the_commit_is_marked_only_for_changes_that_can_be_code(cli, source):
    assert run(cli)["source_commit"] is None
    git("init", "-q")
    assert run(cli)["source_commit"] is None
    first = commit()
    assert "spbench-own/.lock" not in git("ls-files")
    Path("notes.txt").write_text("untracked")
    source.touch()  # This would make a plain `git status` write the index.
    before = snapshot(".git")
    assert run(cli)["source_commit"] == first
    assert snapshot(".git") == before
    source.with_name("new.hpp").touch()
    assert run(cli)["source_commit"] == f"{first}-dirty"
    second = commit()
    edit(source)
    assert run(cli)["source_commit"] == f"{second}-dirty"


def test_only_a_commit_that_changes_the_code_splits_a_pool(cli, source):
    for files in ({}, {"README": "words"}):
        last = commit(files)
        run(cli), run(cli, SEQUENTIAL)
    assert pools() == [2, 2]
    edit(source)
    changed = commit()
    run(cli), run(cli, SEQUENTIAL)
    names = spbench.summarize(spbench.load(benchmark=BENCH), "throughput")["configuration"]
    assert [x.split("source_commit=")[1] for x in names] == [last[:12], changed[:12]]
    assert sorted(pools()) == [1, 2, 3]


def test_uncommitted_versions_are_apart_and_join_the_commit_that_they_become(cli, source):
    commit()
    for _ in range(2):
        edit(source)
        run(cli)
    assert spbench.summarize(spbench.load(), "throughput")["configuration"].nunique() == 2
    commit()
    run(cli)
    assert pools() == [1, 2]


def test_a_changed_default_or_shared_library_is_other_code(cli, source):
    file = source.with_name("benchmark.yaml")
    text = file.read_text() + "link: -L. -lwork\nparams: {depth: {type: integer, default: %d}}\n"
    for default, library in ((1, "a"), (2, "a"), (2, "b")):
        commit({file: text % default, file.with_name("libwork.so"): library})
        run(cli)
    assert pools() == [1, 1, 1]


@pytest.mark.parametrize(("builds", "runs"), [(("one", "one"), [3]), (("one", "other"), [1, 1, 1])])
def test_only_one_build_of_a_commit_is_pooled_with_older_runs(builds, runs):
    for code in (*builds, None):
        store(source_commit=code and "a" * 40, code_hash=code)
    assert pools() == runs


@pytest.mark.parametrize("linked", [False, True])
def test_code_that_git_does_not_see_is_not_the_commits(cli, source, linked):
    if linked:
        Path("spbench-own").symlink_to(Path("spbench-own").rename("../elsewhere"))
    first = commit({".gitignore": "" if linked else "/spbench-own/"})
    assert run(cli)["source_commit"] == f"{first}-dirty"


def test_a_base_of_two_versions_is_refused(cli, source):
    for label in ("before", "before", "after"):
        edit(source)
        commit()
        run(cli, more=f"-label {label}")
    cli("compare before after").refused("differ in source_commit", "their own -label")


@pytest.mark.parametrize(
    ("flags", "text", "verdicts"),
    [
        ("-input {}/in.txt", "one two", ["same"]),
        ("-input {}/in.txt", "one three", ["missing", "new"]),
        ("-input {0}/in.txt -input {0}/copy.txt", "one two", ["same", "same"]),
    ],
)
def test_inputs_are_matched_by_content(cli, flags, text, verdicts):
    for side, contents in (("a", "one two"), ("b", text)):
        Path(side).mkdir()
        for name in ("in.txt", "copy.txt"):
            Path(side, name).write_text(contents)
        cli(f"exec -bench wordcount_sequential -repeat 5 -label {side} {flags.format(side)}")
    assert [x["verdict"] for x in cli("compare a b -metric throughput -json").rows] == verdicts


@pytest.mark.parametrize(
    ("columns", "base", "candidate", "matched"),
    [
        ("sources", "x: input=/a/f; y: 'input=/a b/g'", "x: input=/c/f; y: input=/c/g", True),
        ("sources", "x: input=/a/f frequency=1", "x: input=/c/f frequency=2", False),
        ("params", "lexicon=/a/f", "lexicon=/c/f", True),
        ("params", "pattern=/a/f", "pattern=/c/f", False),
    ],
)
def test_only_the_paths_of_files_that_were_read_may_differ(cli, columns, base, candidate, matched):
    for label, value in (("a", base), ("b", candidate)):
        store(label=label, app="tweets", input_hash="abc", **{columns: value})
    assert len(cli("compare a b -metric throughput -json").rows) == (1 if matched else 2)
