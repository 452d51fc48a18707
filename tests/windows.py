"""What a window query must give, straight from the definitions."""

import csv
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path

from support import run_ok


def table_of(bench, **options):
    """The run's row, and its output's lines."""
    row = run_ok(bench, output="out.csv", **options)
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        return row, list(csv.reader(file))[1:]


def contents(records, window, slide=None, unit="ms", lateness=0):
    """The values of each (start, end, key), and the number of late records."""
    windows, positions, late, latest = defaultdict(list), Counter(), 0, None
    slide = slide or window
    for time, key, value in records:
        latest = time if latest is None else max(latest, time)
        if time < latest - lateness:
            late += 1
            continue
        at = positions[key] if unit == "items" else time
        positions[key] += 1
        for k in range((at - window) // slide + 1, at // slide + 1):
            if k >= 0 or unit == "ms":
                windows[k * slide, k * slide + window, key].append(value)
    return windows, late


def aggregated(records, **windows):
    found, late = contents(records, **windows)
    return sorted((*key, len(x), sum(x), min(x), max(x)) for key, x in found.items()), late


def parsed(lines):
    return sorted((int(a), int(b), key, *map(Decimal, rest)) for a, b, key, *rest in lines)


def save(records, name="in.csv"):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("time", "key", "value"), *records])
    return name


def random_records(random):
    time, keys, disorder = (
        random.randint(-500, 50),
        random.choice((1, 3, 30)),
        random.choice((0, 30)),
    )
    for _ in range(400):
        time += random.choice((0, 1, 2)) if random.random() < 0.99 else 10**11
        value = Decimal(random.randint(-(10**6), 10**6)) / 10**4
        yield time - random.randint(0, disorder), f"k{int(keys * random.random() ** 2)}", value
