"""Building and running benchmarks, applications and inputs of the user's own."""

import bz2
import hashlib
import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, needing, new, run, run_ok, stored

import spbench

pytestmark = pytest.mark.usefixtures("quick_builds")
OWN = Path("spbench-own")
HARD = {"stages": 3, "serial": 2, "work_us": 20, "jitter": 1}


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
    assert not re.search('#include "(ppis|engines|harness)/', source.read_text())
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


def test_the_adaptive_example_follows_the_rate(monkeypatch):
    monkeypatch.setenv("SPBENCH_HOME", str(ROOT / "examples/adaptive"))
    options = {"freq_pattern": "binary,3,1000,8000", "duration": 3, "monitor": 500}
    row = run_ok("synthetic_adaptive", param={"goal_ms": 40}, test_result=True, **options)
    sizes = spbench.trace(row["run_dir"]).batch_size
    # An item waits for half of its batch, so the goal is met at 2 x 40 ms x the rate.
    assert (sizes[2], sizes[5]) == (pytest.approx(80, rel=0.5), pytest.approx(640, rel=0.5))


@pytest.mark.parametrize(
    ("app", "operator"), [("grep", "Match"), needing("protocol_sequential", "protocol", "Identify")]
)
def test_a_copy_with_a_shared_folder_builds_and_gives_the_same_output(cli, app, operator):
    """The shared folder of grep has only headers, and that of protocol has sources too."""
    built_in = run_ok(f"{app}_sequential", items=300)
    new(cli, f"edit-op -bench {app}_sequential -operator {operator}")
    copied = run_ok(f"{app}_sequential", items=300)
    assert (copied["own_operators"], copied["digest"]) == (True, built_in["digest"])
