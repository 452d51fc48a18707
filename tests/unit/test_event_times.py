"""The times of a table of events, as they are written into its plain form."""

from pathlib import Path

import pytest

from spbench._inputs.events.conversion import convert
from spbench._model.observer import Observer


def time_of(cell, **options):
    Path("in.csv").write_text(f'time,key,value\n"{cell}",a,1\n')
    convert(Path("in.csv"), options, Path("plain.csv").absolute(), Observer())
    return int(Path("plain.csv").read_text().splitlines()[1].split(",")[0])


@pytest.mark.parametrize(
    "cell",
    [
        "Mon Jan 01 2024 10:00:00 GMT+0200",
        "Mon Jan 01 2024 10:00:00 GMT+0200 (Eastern European Standard Time)",
        "2024-01-01 10:00:00 UTC+02:00",
        "2024-01-01 03:00:00 GMT-5",
        "1 Jan 2024 03:00:00 -0500",
        "2024-01-01T08:00:00.000Z",
        "1704096000000.000",
    ],
)
def test_offsets_have_their_everyday_sign(cell):
    assert time_of(cell) == 1_704_096_000_000


@pytest.mark.parametrize(
    ("cell", "options"), [("1,000", {}), ("2.000", {}), ("1,000", {"time_unit": "s"})]
)
def test_a_mark_that_may_separate_thousands_is_refused(cell, options):
    with pytest.raises(ValueError, match="thousands"):
        time_of(cell, **options)
    assert time_of("1.250", time_unit="s") == 1250


@pytest.mark.parametrize(
    "cell", ["Dec 31 23:59:58", "23:59:58.1234", "12h", "12/31/99 10:00", "2024-01-01 10.30"]
)
def test_no_part_of_a_date_is_made_up(cell):
    with pytest.raises(ValueError, match=r"line 2.*time_format"):
        time_of(cell)
