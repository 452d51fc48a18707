"""The commands that make and look after the user's own benchmarks and applications."""

import re
from pathlib import Path

import pytest
from support import new, run_ok

import spbench
from spbench._catalog.built_in import built_in

OWN = Path("spbench-own")


@pytest.mark.parametrize(
    ("app", "operator", "shared"),
    [
        ("grep", "Match", "text/text_source.hpp"),  # This folder has only headers.
        ("wordcount", "Split", "text/text_source.hpp"),
        ("tweets", "Score", "text/text_source.hpp"),
        ("protocol", "Identify", "packets/capture.cpp"),
    ],
)
def test_edit_op_copies_an_applications_shared_folder(cli, app, operator, shared):
    name = f"{app}_sequential"
    result = cli(f"edit-op -bench {name} -operator {operator}")
    assert result.code == 0, result.err
    file, line = result.out.strip().split(":")
    copy = (OWN / "operators" / name).absolute()
    assert (Path(file).is_relative_to(copy), int(line) > 1) == (True, True)
    assert (copy / "apps/common" / shared).is_file()
    assert cli(f"exec -bench {name} -print -json").rows[0]["own_operators"]


def includes_under(folder):
    found = {
        header
        for file in folder.rglob("*.[ch]pp")
        for header in re.findall(r'(?m)^\s*#\s*include\s*["<]([^">]+)', file.read_text())
    }
    assert any(each.startswith("spbench/") for each in found), f"{folder} has no plug-in"
    return found


def private(headers):
    return sorted(each for each in headers if each.startswith("spbench/detail/"))


@pytest.mark.parametrize("app", [x for x, app in built_in().applications.items() if app.operators])
def test_a_copy_of_an_application_includes_no_private_header(cli, app):
    operator = next(iter(built_in().applications[app].operators))
    new(cli, f"edit-op -bench {app}_sequential -operator {operator}")
    headers = includes_under(copy := OWN / "operators" / f"{app}_sequential")
    assert private(headers) == []
    assert [x for x in headers if x.startswith("apps/") and not (copy / x).is_file()] == []


def origins():
    """A benchmark for each pattern of each PPI that can be copied, and each of those PPIs."""
    every = [x for x in built_in().by_name.values() if x.listed and x.adapter.backend == "native"]
    by_pattern = {(each.adapter_name, each.pattern): each.name for each in every}
    return [*by_pattern.values(), *dict.fromkeys(each.ppi for each in every)]


@pytest.mark.parametrize("origin", origins())
def test_a_copy_of_a_ppi_includes_no_private_header(cli, origin):
    headers = includes_under(new(cli, f"new -ppi mine -from {origin}").parent)
    assert private(headers) == []
    assert [x for x in headers if x.startswith(("ppis/", "engines/", "harness/"))] == []


def test_a_tbb_farm_is_under_40_lines(cli):
    assert len(new(cli, "new -benchmark mine -app bzip2 -ppi tbb").read_text().splitlines()) < 40
    cli("exec -bench mine -pin").refused("does not pin")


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


def test_help_puts_the_main_commands_first(cli):
    text = cli("--help").out
    assert text.index("Main commands:") < text.index("  exec") < text.index("Bring your own:")
