"""The search for a sustainable rate, on real runs."""

from pathlib import Path

from support import SEQUENTIAL

import spbench


def test_an_empty_stream_has_no_rate(cli):
    Path("empty.csv").write_text("time,key,value\n")
    cli("sustain -quiet -bench aggregate_sequential -input empty.csv").refused("has no items")
    cli("exec -quiet -bench aggregate_sequential -input empty.csv -frequency 50%").refused(
        "has no items"
    )


def test_the_rate_is_the_highest_that_held_and_one_just_above_it_did_not(cli):
    """tests/unit checks the rate's value, which here depends on the machine's load."""
    result = cli(f"sustain -bench {SEQUENTIAL} -param sleep_us=2000 -duration 0.3 -json")
    (row,), runs = result.rows, spbench.load(label="sustain")
    assert (result.code, row["probes"], row["limit"]) == (0, len(runs), "backlog")
    rate, probes = row["sustainable_rate"], runs.dropna(subset="frequency")
    last_tries = probes.drop_duplicates("frequency", keep="last").set_index("frequency")
    grew = last_tries["warnings"].str.contains("rate_not_sustained")
    assert (last_tries["run_id"][rate], grew[rate]) == (row["run_id"], False)
    # The search's ceiling is a rate that did not hold, or the highest throughput that it saw.
    ceilings = [*grew.index[grew], *runs["throughput"]]
    assert any(rate <= each <= 1.011 * rate for each in ceilings)
    assert runs["throughput"].max() < 500 > rate  # Each item sleeps for 2 ms.
