"""Reading a rate from a CSV file as people save it."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

import spbench
from spbench._model.rate_file import read_rate_file

VALUES = [10, 12.5, 40, 25]
TIMES = [datetime(2024, 3, 12, 22) + timedelta(hours=each) for each in (0, 1, 3, 4)]
SHARES = [0, 0.25, 0.75, 1]


def read(text, column=None):
    file = Path("rate.csv").absolute()
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    times, values, _ = read_rate_file(file, column)
    return [(each - times[0]) / (times[-1] - times[0]) for each in times], values


def table(form="%Y-%m-%d %H:%M:%S", delimiter=",", mark=".", header="time,value", order=1):
    rows = [
        f"{time:{form}}{delimiter}{str(value).replace('.', mark)}"
        for time, value in zip(TIMES, VALUES, strict=True)
    ]
    return "\n".join([header.replace(",", delimiter), *rows[::order]]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table().rstrip(),
        table(header=""),
        "2024-01-05,5 minutes\n" + table(),
        table(order=-1),
        table(delimiter=";", mark=","),
        table(delimiter="\t"),
        table(delimiter=", "),
        "\ufeff" + table().replace("\n", "\r\n"),
        table(delimiter="\t").encode("utf-16"),
        ("Débit de mars\n" + table(delimiter=";")).encode("cp1252"),
        "Requests in 2024,\n,\n" + table().replace("\n", "\n\n,\n"),
        "sep=;\n" + table(delimiter=";"),
        table().replace("\n", ",,\n"),
        table().replace("12.5", '"12,5"'),
        table("%d/%m/%Y %H:%M"),
        table("%m/%d/%Y %I:%M %p"),
        table("%d.%m.%y %H:%M", ";", ","),
        table("%d %b %Y %H:%M"),
        table('"%B %d, %Y %H:%M"'),
        table("%Y-%m-%dT%H:%M:%SZ"),
        table("%Y/%m/%d %H:%M:%S+02:00"),
        "t,rate\n0,10\n1,12.5\n3,40\n4,25\n",
        "rate,seconds\n10,0\n12.5,1\n40,3\n25,4\n",
        "at,requests per second\n0,10\n1,12.5\n3,40\n4,25\n",
        "rides/hour,Time (s)\n10,0\n12.5,1\n40,3\n25,4\n",
        table("%Y%m%d%H%M"),
        "20240130,10\n20240131,12.5\n20240202,40\n20240203,25\n",
        "t,v,note\n0,10,\n1,12.5,fine\n3,40,\n4,25,checked\n",
        "0 10\n1 12.5\n3 40\n4 25\n",
        "9:00;10\n9:01;12,5\n9:03;40\n9:04;25\n",
        ",time,value\n0,0,10\n1,1,12.5\n2,3,40\n3,4,25\n",
    ],
)
def test_times_and_values_in_any_spelling(text):
    assert read(text) == (SHARES, VALUES)


@pytest.mark.parametrize(
    "text",
    [
        "10\n12.5\n40\n25",
        "rate\n10\n12,5\n40\n25\n",
        "10\n12,5\n40\n25\n",
        "Title\n\nrate\n10,0\n12,5\n40,0\n25,0\n",
        "rate;\n10;\n12,5;\n\n40;\n25;\n",
        "# a comment\n1e1\n12.5\n40\n25\n",
    ],
)
def test_one_column_in_any_spelling(text):
    assert read(text) == ([], VALUES)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "0 rows"),
        ("rate\n5\n", "1 rows"),
        ("5\n5\n", "all its values are equal"),
        ("1\n-2\n", "line 2: the rate '-2'"),
        ("rate\n#DIV/0!\n2\n3\n", "line 2: '#DIV/0!'"),
        ("rate\nabout 1\n2\n3\n", "line 2: 'about 1'"),
        ("rate\n1\n2\nmany\n3\n", "line 4: 'many'"),
        ("t,v\n0,high\n1,2\n2,3\n", "line 2: 'high'"),
        (table() + "Total,87.5\n", "line 6: the time 'Total'"),
        ("t;v\n0;987\n1;1.234\n", "line 3: '1.234' has a mark that may separate thousands"),
        ("t;v\n0;1.5\n1;1,5\n", "both 1.5"),
        ("rate\n1,5\n2,5\n3,7\n", "'1,5' may be one value with a decimal comma"),
        ("a,b,c\n1,2,3\n2,3,4\n", "3 columns: a, b, c. Name the rate's with -rate-column"),
        ("t,v\n0,1\n2,2\n2,3\n3,4\n", "line 4: the time '2' is repeated"),
        ("time,rate\n22,5\n23,9\n0,4\n1,7\n", "line 4: the time '0'.*a new day"),
        ("time,rate\nstart,50\n10:01,9\n10:02,4\n", "line 2: the time 'start'"),
        ("t,v\n0,1 req/s\n1,2 MB\n", "has another unit"),
        ("01/01/2024,1\n01/02/2024,2\n01/03/2024,5\n", "the gaps would differ"),
        ("2024-02-28,1\n2024-02-30,2\n", "line 2: the time '2024-02-30' is not a time"),
        ("t,v\n0845,1\n0900,2\n0930,3\n", "'0845' may be a number or a clock time"),
        ("t,v\n1045,1\n1100,2\n1115,3\n", "'1045' may be a number or a clock time"),
        ("a,response time\n0,1\n1,2\n", "may be the time or the rate"),
        ("22:00,1\n23:00,2\n00:00,3\n01:00,4\n", "line 3: the time '00:00'.*a new day"),
        ("10 Mar 2024 01:00 EST,1\n10 Mar 2024 03:00 EDT,2\n", "in EDT and EST"),
        (b"PK\3\4\0\0", "not text"),
    ],
)
def test_what_is_faulty_or_ambiguous_is_refused(text, words):
    with pytest.raises(spbench.UsageError, match=f"rate.csv.*{words}"):
        read(text)


def test_a_name_that_is_neither(cli):
    line = "exec -bench synthetic_sequential -freq-pattern"
    cli(f"{line} taxy,1,1,2").refused("Did you mean taxi?")
    cli(f"{line} gone.csv,1,1,2").refused("gone.csv", "No such file")


MINUTES = "Time,requests\n" + "".join(f"2024-05-01 10:0{each}:00,{{}}\n" for each in range(4))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("120 req/s", "480 req/s", "1.20K req/s", "2 Mil req/s"), [120, 480, 1200, 2e6]),
        (("5%", "10%", "7.5%", "20%"), [5, 10, 7.5, 20]),
        (("512 KiB/s", "1 MiB/s", "2 MiB/s", "1 KiB/s"), [2**19, 2**20, 2**21, 2**10]),
        *(((120, gap, 300, 200), [120, 120, 300, 200]) for gap in ("", "null", "NaN", "#N/A")),
    ],
)
def test_units_and_gaps(cells, values):
    assert read(MINUTES.format(*cells)) == (pytest.approx([0, 1 / 3, 2 / 3, 1]), values)


def test_rows_are_sorted_and_both_that_and_gaps_are_told():
    text = "ds,y\n2024-01-30,5\n2024-01-16,6\n2024-01-17,\n2024-01-18,7\n"
    assert read(text) == (pytest.approx([0, 1 / 14, 2 / 14, 1]), [6, 6, 7, 5])
    sorting, gap = read_rate_file(Path("rate.csv").absolute()).notices
    assert "sorted" in sorting
    assert "line 4" in gap


def test_a_column_is_chosen_by_its_name():
    text = "Timestamp,Users,Requests/s\n1700000000,1,5\n1700000001,2,9\n1700000004,3,20\n"
    assert read(text, "requests/s") == ([0, 0.25, 1], [5, 9, 20])
    with pytest.raises(spbench.UsageError, match="Timestamp, Users, Requests/s"):
        read(text, "rate")


def test_a_header_may_be_a_number():
    assert read(table(header='"Time","200"')) == (SHARES, VALUES)


def test_a_clock_change_is_named_with_remedies_that_work():
    clocks = ("01:30", "02:00", "02:30", "02:00", "02:30", "03:00")
    values = [5, 9, 4, 7, 3, 8]

    def text(offsets):
        rows = zip(clocks, offsets, values, strict=True)
        return "Time,requests\n" + "".join(f"2025-10-26 {x}:00{y},{z}\n" for x, y, z in rows)

    with pytest.raises(spbench.UsageError, match=r"line 5: .*clock change.*offsets"):
        read(text([""] * 6))
    evenly = pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1])
    assert read(text(["+02:00"] * 3 + ["+01:00"] * 3)) == (evenly, values)


def test_a_first_row_with_a_long_unit_is_no_header():
    assert read("1.2 Kreq/s\n480 req/s\n300 req/s\n") == ([], [1200, 480, 300])


@pytest.mark.parametrize(
    ("header", "rows", "shares"),
    [
        (",x,rate", ("2024-01-01,7", "2024-01-02,3", "2024-01-05,1"), [0, 0.25, 1]),
        ("run,epoch,rate", ("1,100", "2,110", "3,140"), [0, 0.25, 1]),
        ("cpu,mem,rate", ("1,100", "2,110", "9,140"), []),
    ],
)
def test_the_times_of_a_wide_file_are_not_guessed(header, rows, shares):
    text = "\n".join([header, *(f"{row},{value}" for value, row in enumerate(rows))])
    assert read(text, "rate") == (shares, [0, 1, 2])
