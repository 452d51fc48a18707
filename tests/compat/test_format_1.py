"""Results in format 1 from before the first release still open. No C++ is built."""

import json
from pathlib import Path

import pandas as pd

import spbench

FORMAT_1 = Path(__file__).with_name("format-1")


def test_format_1_opens_whole():
    """Real runs, with and without the latest columns, and with host, kernel and paths replaced."""
    runs = spbench.load(FORMAT_1)
    for row in runs.to_dict("records"):
        summary = json.loads(Path(row["run_dir"], "run.json").read_text())["summary"]
        for column in summary.keys() - {"run_dir", "started_at"}:
            assert row[column] == summary[column] or (
                pd.isna(row[column]) and summary[column] is None
            )
    assert list(runs["status"]) == ["ok", "ok", "failed", "ok"]
    assert list(runs["item_limit"].fillna(0)) == [40, 40, 0, 30]
    assert list(spbench.load(FORMAT_1 / "runs.csv")["run_id"]) == list(runs["run_id"])
    assert spbench.traces(runs[runs["status"] == "ok"])["items"].sum() == 110
    assert list(spbench.operators(runs)["operator"]) == ["Source", "Stage1", "Sink"] * 2
    slowest = spbench.percentiles(runs, 100).query("metric == 'response_ms'")["value"].iloc[0]
    assert slowest == runs["response_max_ms"][:2].max()
