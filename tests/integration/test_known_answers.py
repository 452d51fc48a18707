"""-test-result must be able to fail: outputs that depart from a generated input's answers."""

from pathlib import Path

from accuracy import prepared
from support import run

from spbench._execution import answers


def test_a_wrong_answer_fails_the_run_unless_a_parameter_was_changed(monkeypatch):
    right = prepared("ferret", "test").with_name("answers.csv").read_text()
    Path("wrong.csv").write_text(right.replace("collage-08", "collage-09"))
    monkeypatch.setattr(answers, "_answers_of", lambda _: Path("wrong.csv"))
    (row,) = run("ferret_sequential", test=True)
    assert row["status"] == "wrong_output"
    assert "query-1.jpg did not rank collage-09.jpg first" in row["error"]
    assert run("ferret_sequential", test=True, param={"top_k": 3})[0]["status"] == "ok"
