"""What the tests of campaigns share."""

from collections import Counter
from pathlib import Path

from spbench._results.read import read_rows


def write(text, file="c.yaml"):
    Path(file).write_text(text)


def sleeping(repeat, *sleeps_us):
    entry = f"{{bench: synthetic_sequential, items: 1, param: {{sleep_us: {list(sleeps_us)}}}}}"
    write(f"repeat: {repeat}\nruns:\n- {entry}\n")


def good_runs():
    rows = read_rows(Path("results")) if Path("results").is_dir() else []
    return [row for row in rows if row["status"] == "ok"]


def is_each_once(count):
    made = Counter((row["task"], row["repetition"]) for row in good_runs())
    return list(made.values()) == [1] * count
