"""Arrival shapes from a seed, from a recorded rate, and from a CSV file."""

import csv
from pathlib import Path

import pytest
from support import run_ok

import spbench


def targets(pattern, **options):
    row = run_ok(freq_pattern=pattern, duration=0.4, monitor=100, **options)
    return row, list(spbench.trace(row["run_dir"]).target_frequency[:4])


def test_a_file_is_scaled_to_the_period_and_the_range():
    Path("my, rate.csv").write_text("t,v\n0,1\n2,5\n3,2\n")
    row, rates = targets("my, rate.csv,0.4,100,500", items=90)
    assert rates == pytest.approx([100, 100, 500, 200])
    assert row["freq_pattern"] == f"{Path('my, rate.csv').absolute()},0.4,100,500"
    sized = run_ok(batch_pattern=(Path("my, rate.csv"), 1000, 7, 9), items=70)
    assert sized["batches"] == 10
    relative = run_ok(freq_pattern="my, rate.csv,1,1%,2%", items=10)
    assert relative["relative_rate"].endswith("rate.csv,1,1%,2%")


@pytest.mark.parametrize(
    ("name", "file"),
    [("taxi", "realKnownCause/nyc_taxi.csv"), ("tweets", "realTweets/Twitter_volume_AAPL.csv")],
)
def test_recorded_rates(mirror, name, file):
    with (mirror / "numenta/NAB/data" / file).open() as opened:
        counts = [int(row["value"]) for row in csv.DictReader(opened)]
    low, high, quarter = min(counts), max(counts), len(counts) // 4
    scaled = [100 + 9900 * (each - low) / (high - low) for each in counts]
    means = [sum(scaled[n * quarter : (n + 1) * quarter]) / quarter for n in range(4)]
    assert targets(f"{name},0.4,100,10000")[1] == pytest.approx(means, rel=2e-3)


def test_a_random_walk_follows_its_seed():
    one, again, other = (targets("random-walk,0.5,100,900", seed=n)[1] for n in (1, 1, 2))
    assert one == again != other
    assert all(100 < each < 900 for each in one + other)


def test_the_column_of_a_wide_file_is_stored_and_gaps_get_a_notice(cli):
    Path("wide.csv").write_text("t,users,rate\n0,7,1\n1,8,\n2,9,5\n3,1,2\n")
    row, rates = targets("wide.csv,0.4,100,500", rate_column="rate")
    assert (row["rate_column"], rates) == ("rate", pytest.approx([100, 100, 500, 200]))
    line = "exec -bench synthetic_sequential -items 2"
    assert "lack a value" in cli(f"{line} -freq-pattern wide.csv,1,99,100 -rate-column rate").err
    cli(f"{line} -freq-pattern wide.csv,1,99,100").refused("t, users, rate", "-rate-column")
    cli(f"{line} -rate-column rate").refused("-rate-column needs")
