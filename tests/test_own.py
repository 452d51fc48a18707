"""Benchmarks, applications and inputs of the user's own, and the commands that look after them."""

import bz2
import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT, needing, run, run_ok, stored

import spbench

OWN = Path("spbench-own")
HARD = {"stages": 3, "serial": 2, "work_us": 20, "jitter": 1}


@pytest.fixture(autouse=True)
def _quick_builds():
    OWN.mkdir()
    (OWN / "config.yaml").write_text("flags: -O0\n")


def new(cli, line):
    result = cli(line)
    assert result.code == 0, result.err
    return Path(result.out.strip())


def append(file, text):
    file.write_text(file.read_text() + text)


@pytest.mark.parametrize(
    "origin",
    [
        "bzip2_sequential",
        "bzip2_threads_farm",
        "lane_tbb_farm",
        "ferret_threads_farm-pipe",
        needing("synthetic_omp_farm", "bzip2_omp_farm"),
        needing("synthetic_ff_farm", "bzip2_ff_farm"),
        needing("synthetic_ff_farm", "ferret_ff_a2a_pipe-farm"),
    ],
)
def test_a_new_ppi_runs_every_application(cli, origin):
    source = new(cli, f"new -ppi mine -from {origin}")
    assert '#include "ppis/' not in source.read_text()
    rows = run("synthetic_mine", nthreads=[1, 3], param=HARD, test_result=True, batch_size=3)
    rows += run(
        None,
        app="bzip2,lane,person,ferret,synthetic",
        ppi="mine",
        nthreads=2,
        items=2,
        frequency=100,
        test_result=True,
    )
    assert {row["status"] for row in rows} == {"ok"}
    assert {row["app"] for row in rows} == {"bzip2", "lane", "person", "ferret", "synthetic"}
    (failed,) = run("synthetic_mine", nthreads=2, param={"fail_at": 9})
    assert failed["status"] == "failed"


@pytest.mark.parametrize("origin", [needing("synthetic_taskflow_farm", "synthetic_taskflow_farm")])
def test_the_taskflow_ppi_builds_from_the_public_headers_alone(cli, origin):
    source = new(cli, f"new -ppi mine -from {origin}").read_text()
    assert source.endswith((ROOT / "csrc/ppis/taskflow/chain.cpp").read_text() + "\n")
    assert run_ok("synthetic_mine", nthreads=2, test=True)["verified"]


def test_a_tbb_farm_is_under_40_lines(cli):
    assert len(new(cli, "new -benchmark mine -app bzip2 -ppi tbb").read_text().splitlines()) < 40
    cli("exec -bench mine -pin").refused("does not pin")


def test_a_benchmark_has_its_own_name_compiler_flags_and_libraries(cli):
    source = new(cli, "new -benchmark mine -app synthetic -ppi sequential")
    folder = source.parent
    (folder / "cc").write_text('#!/bin/sh\nexec c++ -DBY_MY_COMPILER=1 "$@"\n')
    (folder / "cc").chmod(0o755)
    (folder / "lib").mkdir()
    library = ["c++", "-shared", "-fPIC", "-xc++", "-", "-o", folder / "lib/libseven.so"]
    subprocess.run(library, input=b"int seven() { return 7; }", check=True)
    said = (
        'std::cout << BY_MY_COMPILER << FLAG << seven() << s.params.text("word") << s.user_args[1];'
    )
    text = source.read_text().replace("stream.pin(0);", f"auto& s = stream.settings(); {said}")
    source.write_text("#include <iostream>\nint seven();\n" + text)
    settings = "cxx: ./cc\nflags: -DFLAG=2\nlink: -L lib -lseven\n"
    settings += "params: {word: {type: text, default: no}}\n"
    append(folder / "benchmark.yaml", settings)

    row = run_ok("mine", user_arg=["a", "b c"])
    assert Path(row["run_dir"], "log.txt").read_text() == "127nob c"
    assert "-DFLAG=2" in stored(row["run_dir"])["machine"]["own_builds"]["ppi_own.mine"]["flags"]
    assert [x["benchmark"] for x in cli("list -bench *mine -json").rows] == ["mine"]
    assert run_ok("mine", app="bzip2", items=1, user_arg=[1, 2])["benchmark"] == "bzip2_mine"
    assert "Building" not in cli("update").err
    assert "Building" in cli("compile -bench mine -clean").err

    source.write_text(source.read_text().replace("int seven();", "not C++;"))
    broken = cli("exec -bench mine")
    assert (broken.code, f"{source}:2" in broken.err) == (1, True)
    (folder / "cc").unlink()
    assert "cc was not found" in cli("list -bench mine -json").rows[0]["reason"]


def test_a_new_benchmark_with_several_sources(cli):
    new(cli, "new -benchmark both -app synthetic -nsources")
    row = run_ok("both", input=["test", "small"], test_result=True)
    assert list(spbench.sources(row)["items"]) == [1000, 100_000]


def test_a_new_application_runs_under_every_ppi(cli):
    new(cli, "new-app -app logs -operators Parse Enrich -name Logs -description Parses")
    assert cli("list-apps -app logs -json").rows == [
        {
            "app": "logs",
            "own": True,
            "operators": ["Parse", "Enrich"],
            "description": "Logs: Parses",
        }
    ]
    rows = run("logs_*", nthreads=2, batch_size=7, test_result=True)
    assert len(rows) >= 14
    assert {(row["status"], row["digest"]) for row in rows} == {("ok", rows[0]["digest"])}

    Path("lines").write_text("a\n\nb")
    for in_memory in (False, True):
        row = run_ok(
            "logs_tbb_farm",
            input="lines",
            items=4,
            output="out",
            in_memory=in_memory,
            latency_monitor=True,
        )
        assert Path("out").read_text() == "".join(
            f"{x} Parse Enrich\n" for x in ("a", "", "b", "a")
        )
    assert list(spbench.operators(row).operator) == ["Source", "Parse", "Enrich", "Sink"]

    new(cli, "new -benchmark mine -app logs")
    assert cli("delete-app -app logs -yes").code == 0
    cli("exec -bench logs_sequential").refused("no such benchmark")
    cli("exec -bench mine").refused("there is no application logs")
    assert (OWN / "benchmarks/mine/mine.cpp").exists()


def test_edit_op_changes_one_benchmark_until_it_is_reset(cli):
    editor = "sed -i 's/codec_.compress(item.input, item.output)/item.output.resize(0)/'"
    result = cli("edit-op -bench bzip2_tbb_farm -operator compress -editor", editor)
    file, line = result.out.strip().split(":")
    assert Path(file).read_text().splitlines()[int(line) - 1].startswith("class Compress")
    assert file in cli("list-op -bench bzip2_tbb_farm").out

    (edited,) = run("bzip2_tbb_farm", items=1, test_result=True)
    assert (edited["status"], edited["own_operators"]) == ("wrong_output", True)
    assert run_ok("bzip2_threads_farm", items=1, test_result=True)["own_operators"] is None
    cli("edit-op -bench bzip2_tbb_farm -operator Compres").refused("Did you mean Compress?")
    assert cli("reset-op -app bzip2 -yes").code == 0
    assert run_ok("bzip2_tbb_farm", items=1, test_result=True)["own_operators"] is None


def test_list_op_has_the_operators_that_run_and_their_lines(cli):
    listed = cli("list-op -json").rows
    for row in listed:
        line = Path(row["path"]).read_text().splitlines()[row["line"] - 1]
        assert (row["line"] > 1, "{" in line or line.endswith(",")) == (True, True), row
    for app in ("lane", "person", "ferret"):
        timed = spbench.operators(run_ok(f"{app}_sequential", items=1, latency_monitor=True))
        assert [x["operator"] for x in listed if x["of"] == app] == list(timed.operator[1:-1])


def test_the_editor_gets_the_right_file(cli):
    source = new(cli, "new -ppi mine")
    for line, file in (
        ("edit -benchmark mine", source),
        ("edit -bench lane_mine", source),
        ("configure -bench mine", source.with_name("benchmark.yaml")),
        ("global-config", OWN.absolute() / "config.yaml"),
    ):
        assert cli(f"{line} -editor echo").out == f"{file}\n" * 2
    cli("edit -bench bzip2_sequential -editor echo").refused("is built in", "-from")
    assert "cannot run the editor" in cli("edit -bench mine -editor no-such-editor").err
    result = cli("configure -bench mine -editor", "sed -i s/patterns/paterns/")
    assert (result.code, "Did you mean patterns?" in result.err) == (2, True)


def test_rename_and_delete_keep_results_and_built_in_files(cli):
    source = new(cli, "new -benchmark mine -app synthetic")
    cli("edit-op -bench mine -operator Stage")
    new(cli, "new -ppi other -from mine")
    cli("rename -old-name mine -new-name other").refused("is taken")
    cli("rename -old-name mine -new-name bzip2_tbb_farm").refused("is taken")
    folder = new(cli, "rename -old-name mine -new-name better")
    assert ((folder / "better.cpp").exists(), source.exists()) == (True, False)
    assert cli("exec -bench better -print -json").rows[0]["own_operators"]

    kept = run_ok(results=folder / "results")
    Path("elsewhere").mkdir()
    Path("elsewhere/file").touch()
    (folder / "link").symlink_to(Path("elsewhere").absolute())
    assert cli("delete -bench better").code == 2
    cli("delete -bench lane_better -yes").refused("-ppi better")
    for answer, code in (("n", 1), ("y", 0)):
        assert (folder / "better.cpp").exists()
        Path("answer").write_text(answer + "\n")
        with Path("answer").open() as stdin:
            assert cli("delete -bench better", stdin=stdin).code == code
    assert [each.name for each in folder.iterdir()] == ["results"]
    assert list(spbench.load(folder / "results").run_id) == [kept["run_id"]]
    assert (Path("elsewhere/file").exists(), list((OWN / "operators").iterdir())) == (True, [])
    cli("delete -bench bzip2_sequential -yes").refused("is built in")
    cli("delete-app -app lane_detection -yes").refused("is built in")
    cli("delete -bench ../benchmarks -yes").refused("a name is")


def test_an_input_has_an_id_and_its_md5_is_checked(cli):
    Path("my data").write_bytes(data := b"some text\n" * 999)
    md5 = hashlib.md5(bz2.compress(data)).hexdigest()
    assert (
        cli(f"new-input -id mine -app bzip2 -md5 {md5.upper()} -input-string", "my data").code == 0
    )
    assert cli(f"new-input -id 2nd -app bzip2 -md5 {'0' * 32} -input-string", "my data").code == 0
    assert run_ok("bzip2_tbb_farm", input="mine", test_result=True)["input"] == "mine"
    assert md5 in run("bzip2_tbb_farm", input="2nd", test_result=True)[0]["error"]
    assert run_ok("bzip2_tbb_farm", input="2nd", test_result=True, items=2)["items"] == 2
    assert "my data" in cli("list-inputs -app bzip2").out

    cli("new-input -id small_d -app bzip2 -input-string", "my data").refused("has that input")
    cli("new-input -id x -app bzip2 -input-string gone").refused("no such file")
    cli("new-input -id x -app bzip2 -md5 12 -input-string", "my data").refused("32 hex digits")
    cli("delete-input -id small -app bzip2 -yes").refused("is a class")
    assert cli("delete-input -id 2nd -app bzip2 -yes").code == 0
    cli("exec -bench bzip2_sequential -input 2nd").refused("no such file")
    Path("my data").unlink()
    cli("exec -bench bzip2_sequential -input mine").refused("my data")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("new", "needs a name"),
        ("new -ppi ../up", "a name is"),
        ("new -ppi 9lives", "a name is"),
        ("new -ppi all", "a name is"),
        ("new -ppi tbb", "is taken"),
        ("new -ppi fastflow", "is taken"),
        ("new -ppi tbb_farm", "there is a benchmark bzip2_tbb_farm"),
        ("new -benchmark lane_sequential -app lane", "is taken"),
        ("new -benchmark x -app lanes", "Did you mean lane?"),
        ("new -ppi x -from bzip2_tbb_frm", "Did you mean bzip2_tbb_farm?"),
        ("new -ppi x -from bzip2_tbb_farm -nsources", "takes one source"),
        ("new-app -app bzip2", "is taken"),
        ("new-app -app a-b", "a name is"),
        ("new-app -app x -operators A A", "twice"),
        ("new-app -app x -operators A;B", "a name is"),
        ("new-app -app x -operators class", "C++"),
        ("new-app -operators A", "needs -app"),
    ],
)
def test_bad_names_leave_nothing_behind(cli, line, words):
    shutil.rmtree(OWN)
    cli(line).refused(words)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("patterns: [farm]\nflgas: -g\n", "line 2: there is no key flgas. Did you mean flags?"),
        (
            "patterns: [farm]\nparams:\n  n: {typ: flag}\n",
            "line 3: there is no key typ. Did you mean type?",
        ),
        ("patterns: [farm]\nqueue: many\n", "line 2: queue: many"),
        ("patterns: [farm]\npatterns: [x]\n", "line 2: patterns is there twice"),
        ("patterns: [farm\nqueue: 1\n", "line 2: it is not valid YAML"),
        ("patterns: &a [farm]\nlibraries: *a\n", "line 2: aliases"),
        (
            "patterns: [farm]\nlibraries: [tbbb]\n",
            "line 2: there is no library tbbb. Did you mean tbb?",
        ),
        ("patterns: [farm]\nflags: a 'b\n", "quote that is not closed"),
        ("format: 2\n", "needs a newer spbench"),
        ("", "`patterns` must have"),
    ],
)
def test_a_faulty_file_is_named_and_takes_out_only_its_own(text, words):
    (folder := OWN / "benchmarks/mine").mkdir(parents=True)
    (folder / "mine.cpp").touch()
    (folder / "benchmark.yaml").write_text(text)
    with pytest.raises(spbench.UsageError) as caught:
        spbench.run("bzip2_mine")
    assert (words in str(caught.value), "benchmark.yaml" in str(caught.value)) == (True, True)
    assert len(spbench.run("bzip2_sequential", print=True)) == 1


def test_the_adaptive_example_follows_the_rate(monkeypatch):
    monkeypatch.setenv("SPBENCH_HOME", str(ROOT / "examples/adaptive"))
    options = {"freq_pattern": "binary,3,1000,8000", "duration": 3, "monitor": 500}
    row = run_ok("synthetic_adaptive", param={"goal_ms": 40}, test_result=True, **options)
    sizes = spbench.trace(row["run_dir"]).batch_size
    # An item waits for half of its batch, so the goal is met at 2 x 40 ms x the rate.
    assert (sizes[2], sizes[5]) == (pytest.approx(80, rel=0.5), pytest.approx(640, rel=0.5))


def test_help_puts_the_main_commands_first(cli):
    text = cli("--help").out
    assert text.index("Main commands:") < text.index("  exec") < text.index("Bring your own:")
