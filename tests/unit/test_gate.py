"""`compare -paired` on two versions of the user's own code: folders, and commits."""

import shutil
from pathlib import Path

import pytest
import yaml
from fake_backend import disturbs, reports
from repositories import FOLDER, commit, fake_project, git, snapshot
from runs import store

import spbench
from spbench._analysis.same_work import with_work_checked
from spbench._analysis.verdicts import Match
from spbench._experiments import paired
from spbench._experiments.commit_tree import commit_tree, trees_folder
from spbench._model.observer import Observer
from spbench._results.read import read_rows
from spbench._util import paths

GATE = "compare -paired -bench synthetic_mine -items 5 -repeat 7 -metric throughput -json"


@pytest.fixture(autouse=True)
def first(backend, monkeypatch, tmp_path):
    yield from fake_project(backend, monkeypatch, tmp_path)


def judged(result):
    (row,) = result.rows
    return result.code, row["verdict"], row["ratio"] and round(row["ratio"], 3)


@pytest.mark.parametrize("folder", [".", "include"])
def test_each_commit_has_its_own_headers_and_nothing_is_touched(cli, first, monkeypatch, folder):
    second, top = commit({"include/cost.h": "2"}), Path.cwd()
    Path("include/cost.h").write_text("8")
    before = snapshot(top)
    monkeypatch.chdir(folder)
    result = cli(GATE, "git:HEAD~1", "git:main")
    assert judged(result) == (3, "worse", 0.5)
    assert "git:main lacks the changes that you have not committed" in result.err
    assert snapshot(top) == before
    commits = {(x["label"].split(":")[1], x["source_commit"]) for x in read_rows(paths.results())}
    assert commits == {("base", first), ("candidate", second)}


def test_spbench_own_may_be_in_a_subfolder(cli, monkeypatch):
    Path("bench").mkdir()
    git("mv", "spbench-own", "include", "bench")
    commit()
    commit({"bench/include/cost.h": "4"})
    monkeypatch.chdir("bench")
    assert judged(cli(GATE, "git:HEAD", "git:HEAD^")) == (0, "better", 4)


def test_folders_are_sides_too(cli):
    shutil.copytree(".", "../old", ignore=shutil.ignore_patterns(".git"))
    Path("include/cost.h").write_text("2")
    assert judged(cli(GATE, "git:HEAD", ".")) == (3, "worse", 0.5)
    options = {"bench": "synthetic_mine", "items": 5, "metric": "throughput"}
    found = spbench.compare(Path("../old"), Path(), paired=True, **options)
    assert list(found["verdict"]) == ["worse"]
    cli(GATE, "main", ".").refused("main is neither", "git:REF")


def test_a_relative_input_is_one_file_and_a_registered_one_is_the_commits(cli):
    inputs = "inputs: {wordcount: {words: {path: ../in.txt}}}"
    commit({"in.txt": "one two", "spbench-own/inputs.yaml": inputs})
    commit({"in.txt": "one three"})
    gate = GATE.replace("synthetic_mine", "wordcount_sequential") + " git:HEAD^ git:HEAD -input"
    result = cli(gate, "in.txt")
    assert judged(result) == (0, "same", 1)
    assert "has none of your own code" in result.err
    assert judged(cli(gate, "words")) == (4, "inconclusive", None)


def test_a_submodule_is_taken_at_the_commit_that_the_side_names(cli):
    git("rm", "-rq", "include")
    commit({"cost.h": "1"}, "include")
    git("-c", "advice.addEmbeddedRepo=false", "add", "include")
    commit()
    commit({"cost.h": "2"}, "include")
    commit()
    assert judged(cli(GATE, "git:HEAD^", "git:HEAD")) == (3, "worse", 0.5)
    shutil.rmtree("include/.git")
    commit({"cost.h": "3"}, "include")
    cli(GATE, "git:HEAD^", "git:HEAD").refused("submodule", "lacks the commit")


def test_a_sparse_checkout_has_all_its_files(cli):
    commit({"include/cost.h": "2"})
    git("sparse-checkout", "set", "--sparse-index", "spbench-own")
    assert judged(cli(GATE, "git:HEAD^", "git:HEAD")) == (3, "worse", 0.5)


def test_a_path_into_the_work_tree_is_refused(cli):
    flags = f"flags: \"'-I{Path.cwd()}/include'\""
    commit({f"{FOLDER}/benchmark.yaml": f"patterns: [sequential]\n{flags}"})
    cli(GATE, "git:HEAD", "git:HEAD^").refused("in git:HEAD", "in the work tree", "relative")


@pytest.mark.parametrize(
    "ref",
    ["nope", "", "--output=x", "-h", "$(touch x)", "a;touch x", "HEAD:include", "^HEAD", "a\nb"],
)
def test_a_ref_is_only_data(cli, ref):
    before = snapshot(".")
    cli(GATE, "git:HEAD", f"git:{ref}").refused(repr(ref)[1:-1])
    assert snapshot(".") == before


def test_a_missing_repository_or_commit_is_named(cli, monkeypatch, tmp_path):
    git("branch", "old")
    commit()
    git("clone", "-q", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    cli(GATE, "git:HEAD^", "git:HEAD").refused("no commit HEAD^", "shallow", "--unshallow")
    cli(GATE, "git:old", "git:HEAD").refused("Did you mean origin/old?")
    assert judged(result := cli(GATE, "git:origin/old", "git:HEAD")) == (0, "same", 1)
    assert "has the same build on both sides" in result.err
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    cli(GATE, "git:HEAD^", "git:HEAD").refused("no git repository")


@pytest.mark.parametrize(
    ("gone", "cause"), [(FOLDER, "no such benchmark"), ("spbench-own", "no spbench-own/")]
)
def test_a_side_without_the_benchmark_is_no_pass(cli, gone, cause):
    commit({"spbench-own/config.yaml": "format: 1"})
    shutil.rmtree(gone)
    commit()
    result = cli(GATE, "git:HEAD^", "git:HEAD")
    assert judged(result) == (3, "missing", None)
    assert cause in result.rows[0]["note"]
    cli(GATE, "git:HEAD", "git:HEAD^").refused("in git:HEAD:", cause)


def test_a_side_that_does_not_compile_is_no_pass(cli):
    commit({"include/cost.h": "oops"})
    cause = f"in git:HEAD: the build failed: {FOLDER}/mine.cpp:1: error: no number"
    result = cli(GATE, "git:HEAD^", "git:HEAD", "-allow-inconclusive")
    assert judged(result) == (3, "failed", None)
    assert result.rows[0]["note"].endswith(cause)
    result = cli(GATE, "git:HEAD", "git:HEAD^", "-allow-inconclusive")
    assert (result.code, result.out) == (1, "")
    assert "in git:HEAD: the build failed" in result.err


def test_an_interrupt_gives_no_verdict(cli, backend):
    def interrupt(_):
        raise KeyboardInterrupt

    commit({"include/cost.h": "2"})
    backend.script = [disturbs(0), interrupt]
    result = cli(GATE, "git:HEAD^", "git:HEAD")
    assert (result.code, result.out) == (130, "")
    assert paths.own() == Path("spbench-own").absolute()


def test_a_tree_lasts_as_long_as_its_last_user_and_comes_back_the_same(first):
    (trees_folder() / "left-by-a-killed-command").mkdir(parents=True)
    with commit_tree(Path.cwd(), first, Observer()) as tree:
        assert list(trees_folder().iterdir()) == [tree]
        with commit_tree(Path.cwd(), first, Observer()):
            written = (tree / "include/cost.h").stat().st_mtime_ns
        assert (tree / "include/cost.h").exists()
    assert not tree.exists()
    with commit_tree(Path.cwd(), commit(), Observer()):
        assert (tree / "include/cost.h").stat().st_mtime_ns == written


@pytest.mark.parametrize("link", ["{}/out/libparse.a", "-L{}/out", "-Wl,-rpath,{}/out"])
def test_a_library_that_was_built_in_the_work_tree_is_refused(cli, link):
    file = Path(FOLDER, "benchmark.yaml")
    text = file.read_text() + f"link: \"'{link.format(Path.cwd())}'\""
    commit({file: text, ".gitignore": "out", "out/libparse.a": ""})
    cli(GATE, "git:HEAD", "git:HEAD").refused("in the work tree")


def test_another_default_is_other_work(cli):
    file = Path(FOLDER, "benchmark.yaml")
    text = file.read_text() + "params: {depth: {type: integer, default: %d}}"
    for depth in (2, 1):
        commit({file: text % depth})
        cli(f"exec -bench synthetic_mine -items 5 -repeat 5 -label depth{depth}")
    gate = f"{GATE} git:HEAD^ git:HEAD"
    for command in (gate, "compare depth2 depth1 -metric throughput -json"):
        assert judged(result := cli(command)) == (4, "inconclusive", None)
        assert "depth is 2 against 1" in result.rows[0]["note"]
        assert judged(result := cli(f"{command} -ignore params")) == (0, "same", 1)
        assert "depth is 2 against 1" in result.rows[0]["note"]
    for flags in ("-param depth=2", "-candidate-param depth=3"):
        assert judged(cli(f"{gate} {flags}")) == (0, "same", 1)
    assert judged(result := cli(GATE, "git:HEAD~2", "git:HEAD")) == (0, "same", 1)
    assert "Only one side has the parameter depth" in result.rows[0]["note"]


@pytest.mark.parametrize("limit", ["", "-items 5"])
def test_another_item_count_is_other_work(cli, limit):
    cli("new-app -app logs -operators Parse")
    file = Path("spbench-own/apps/logs/app.yaml")
    declared = yaml.safe_load(file.read_text())
    for items in (20, 10):
        declared["classes"] = {"test": items}
        commit({file: yaml.safe_dump(declared)})
    gate = GATE.replace("synthetic_mine -items 5", f"logs_sequential {limit}")
    assert judged(result := cli(gate, "git:HEAD^", "git:HEAD")) == (4, "inconclusive", None)
    assert "20 against 10" in result.rows[0]["note"]
    assert judged(cli(f"{gate} -ignore input_hash git:HEAD^ git:HEAD")) == (0, "same", 1)


def test_an_input_under_another_name_is_other_work():
    sides = (
        read_rows(store(input=name, input_hash=name, code_hash=name)) for name in ("big", "light")
    )
    assert "big against light" in with_work_checked(Match("", *sides)).other_work


@pytest.mark.parametrize(
    ("figures", "note"), [({"digest": 1}, "output differs"), ({"results": 1}, "1 against 0.2")]
)
def test_another_output_gets_a_verdict_and_a_note(cli, backend, figures, note):
    assert cli(GATE, "git:HEAD", "git:HEAD").rows[0]["note"] is None
    backend.script = [reports(), reports(**figures), reports(**figures), reports()] * 4
    assert judged(result := cli(GATE, "git:HEAD", "git:HEAD")) == (0, "same", 1)
    assert note in result.rows[0]["note"]


@pytest.mark.parametrize(
    ("sleep_us", "verdict"), [(4000, "worse"), (2001, "inconclusive"), (1000, "inconclusive")]
)
def test_checkouts_with_other_work_may_fail_but_never_pass(cli, monkeypatch, sleep_us, verdict):
    def entries(folder, options, results, observer):
        own = {"param": {"sleep_us": {"old": 2000, "new": sleep_us}[folder]}}
        return paired.benchmark_entries("synthetic_sequential", options | own, results, observer)

    monkeypatch.setattr(paired, "checkout_entries", entries)
    for name in ("old", "new"):
        Path(name).mkdir()
        Path(name, "spbench").touch(0o755)
    (row,) = cli(GATE, "old", "new").rows
    assert row["verdict"] == verdict
    assert f"sleep_us is 2000 against {sleep_us}" in row["note"]
