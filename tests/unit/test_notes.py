"""Notes as columns: in frames, in CSV files and in filters."""

import csv
import json
import random
from pathlib import Path

import pandas as pd
import pytest
from fake_backend import ends_well, fails, reports
from support import SEQUENTIAL

import spbench
from spbench._model.notes import is_note_column, note_column

ODD_NAMES = (
    *("Hits", "hits", "hits ", "hit rate (%)", "a,b", "a%2Cb", "a;=1+1", '"q"', "two\nlines"),
    *("=cmd|x", "$\\frac$", "<b>", "größe", "x:higher", "", "throughput", "a-b", "a_b", "\udcff"),
)


def run(backend, *notes, **options):
    backend.script += [reports(notes=each) for each in notes]
    return spbench.run(SEQUENTIAL, items=5, repeat=len(notes), **options)


def cells(frame, column):
    return [None if pd.isna(each) else each for each in frame[column]]


def index_rows():
    with Path("results/runs.csv").open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def test_a_note_is_a_column_wherever_runs_are(backend):
    made = run(backend, {"hits": 3}, {}, {"hits": -0.5, "misses": 0})
    spbench.export(output="export.csv")
    exported = pd.DataFrame(json.loads(spbench.export(format="json")))
    files = map(spbench.load, ("results", "results/runs.csv", "export.csv"))
    for frame in (made, exported, *files):
        assert list(frame.columns[-2:]) == ["note_hits", "note_misses"]
        assert cells(frame, "note_hits") == [3, None, -0.5]
        assert cells(frame, "note_misses") == [None, None, 0]
        assert frame["note_hits"].dtype == "float64"


def test_exec_prints_notes_as_json(backend, cli):
    backend.script.append(reports(notes={"hits": 3}))
    assert json.loads(cli(f"exec -bench {SEQUENTIAL} -items 5 -json").out)["note_hits"] == 3


def test_a_run_that_was_stored_with_only_its_notes_has_the_column(backend):
    file = Path(run(backend, {"hits": 3})["run_dir"][0], "run.json")
    document = json.loads(file.read_text())
    del document["summary"]["note_hits"]
    file.write_text(json.dumps(document))
    assert cells(spbench.load(), "note_hits") == [3]
    document["summary"]["status"] = "wrong_output"
    file.write_text(json.dumps(document))
    assert "note_hits" not in spbench.load()


def test_the_index_gains_columns_and_keeps_every_cell(backend, cli):
    run(backend, {"z": 1})
    backend.script.append(fails('two\nlines, "quoted"'))
    cli(f"exec -bench {SEQUENTIAL} -items 5")
    index = Path("results/runs.csv")
    index.write_text(index.read_text().replace(",ok,,", ',ok,"my\n""remark""",', 1))
    before = index_rows()
    run(backend, {"a": 2, "b": 3}, {"z": 4})
    after = index_rows()
    assert before[0]["error"] == 'my\n"remark"'
    assert after[:2] == [row | {"note_a": "", "note_b": ""} for row in before]
    assert [(x["note_z"], x["note_a"]) for x in after[2:]] == [("", "2.0"), ("4.0", "")]
    assert not list(Path("results").glob("runs.before-*"))


def test_odd_names_stay_apart_and_come_back_from_csv(backend):
    made = run(backend, {name: place for place, name in enumerate(ODD_NAMES)})
    backend.script.append(ends_well)
    spbench.run(SEQUENTIAL, items=5)
    assert {"note_Hits", "note_hits", "note_hit rate (%)", "note_a%2Cb"} <= set(made.columns)
    read = spbench.load("results/runs.csv")
    for place, column in enumerate(map(note_column, ODD_NAMES)):
        assert cells(read, column) == [place, None]
        assert list(spbench.summarize(made, column)["value"]) == [place]
        assert len(spbench.load(**{column: place})) == 1
    header = Path("results/runs.csv").read_text().splitlines()[0]
    assert all(each[0].isalpha() for each in header.replace(";", ",").split(","))


def test_no_two_names_share_a_column():
    chance = random.Random(1)
    names = {"".join(chance.choices("%2C05, \n", k=chance.randrange(7))) for _ in range(30_000)}
    columns = set(map(note_column, names))
    assert len(columns) == len(names)
    assert all(is_note_column(each) and each == each.strip() for each in columns)


def test_a_spreadsheets_file_keeps_its_notes_and_may_have_remarks(backend):
    run(backend, {"hits": 1.5}, {})
    frame = pd.read_csv("results/runs.csv", dtype={"digest": str, "machine_id": str}).copy()
    frame["note_to_self"] = ["check run 2", ""]
    frame.rename(columns=str.upper).to_csv("saved.csv", sep=";", decimal=",", index=False)
    read = spbench.load("saved.csv")
    assert cells(read, "note_hits") == [1.5, None]
    assert "note_to_self" not in read
    frame.assign(note_hits=["1.5 MB", ""]).to_csv("saved.csv", index=False)
    with pytest.raises(spbench.UsageError, match=r"Line 2: note_hits '1\.5 MB'"):
        spbench.load("saved.csv")


@pytest.mark.parametrize(
    ("wanted", "repetitions"), [("-2", [1]), ("0", [3]), ("", [2]), ("*", [1, 3])]
)
def test_where_chooses_by_a_note(backend, cli, wanted, repetitions):
    run(backend, {"a-b": -2}, {}, {"a-b": 0})
    lines = cli(f"export -json -where note_a-b={wanted}").out.splitlines()
    assert [json.loads(each)["repetition"] for each in lines] == repetitions


def test_a_filter_on_an_unknown_note_offers_the_nearest(backend):
    run(backend, {"hits": 1})
    with pytest.raises(spbench.UsageError, match=r"has that note\. Did you mean note_hits"):
        spbench.load(note_hit=1)


def test_a_campaigns_runs_have_their_notes(backend):
    Path("c.yaml").write_text(f"runs:\n  - {{bench: {SEQUENTIAL}, items: 5, repeat: 2}}\n")
    backend.script += [reports(notes={"hits": 1}), reports(notes={"hits": 2})]
    for _ in range(2):  # The second time, the runs are the stored ones.
        assert sorted(spbench.campaign("c.yaml", results="results")["note_hits"]) == [1, 2]
    assert sorted(row["note_hits"] for row in index_rows()) == ["1.0", "2.0"]


def test_the_first_releases_notes_are_columns():
    results = Path(__file__).parents[1] / "compat/release-30a2833/results"
    (folder,) = results.glob("*-ysb_epochs-e2bb")
    epochs = json.loads((folder / "run.json").read_text())["notes"]["epochs"]
    assert list(spbench.load(results, note_epochs="*", run_id=folder.name).note_epochs) == [epochs]
