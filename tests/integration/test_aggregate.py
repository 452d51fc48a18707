"""`aggregate` on CSV files as people save them."""

from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from pathlib import Path
from random import Random

import pytest
from support import codes, first_warning, own_warnings, run_ok
from windows import aggregated, parsed, save, table_of

import spbench

CLEAN = 'time,key,value\n-5,a,1.5\n10,"é, b",-2\n20,a,0.25\n1200,a,7\n'
OUTPUT = (
    "window_start,window_end,key,count,sum,min,max\n-1000,0,a,1,1.5,1.5,1.5\n"
    '0,1000,a,1,0.25,0.25,0.25\n0,1000,"é, b",1,-2,-2,-2\n1000,2000,a,1,7,7,7\n'
)
GERMAN = "time;key;value\n-5;a;1,5\n10;é, b;-2\n20;a;0,25\n1200;a;7\n"


def result_of(text, bench="aggregate_sequential", **options):
    Path("in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return table_of(bench, input="in.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        GERMAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("value", "value,note").replace("7\n", "7,x\0\n"),
        "sep=;\r" + GERMAN.replace("\n", "\r"),
        GERMAN.replace(";", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        'Sales, "by" time; 5" disks,,\n\n,,\n' + CLEAN.replace("\n", ",\n\n,,\n"),
        CLEAN.replace("1.5", '"1,5"').replace("0.25", '"0,25"'),
        '"Value", Note, KEY , Time\n15e-1, , a, -5\n'
        '-2.0, "x\ny", "é, b", 10\n.25,,a,20.0\n+7,,a,1200',
        ',time,key,value\n0,1969-12-31T23:59:59.995Z,a,1.5\n1,1970-01-01 00:00:00.0109,"é, b",-2\n'
        "2,1970-01-01T02:00:00.02+02:00,a,0.25\n3,19700101T000001.2Z,a,7\n",
    ],
)
def test_any_spelling_gives_the_clean_files_result(text):
    result_of(text)
    assert Path("out.csv").read_text("utf-8") == OUTPUT


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("when,key,value\n1,a,2\n", "there is no header"),
        ("time,key,value,Value\n1,a,2,3\n", "line 1: two columns"),
        (CLEAN + "1300,a,1,5\n", "line 6: it has more fields"),
        (CLEAN + "Total,a,4\n", "line 6: the time 'Total'"),
        (CLEAN + "1.7E+12,a,4\n", "line 6: the time '1.7E"),
        (CLEAN + "01/02/2024,a,4\n", "line 6: the time '01/02/2024'.* time_format"),
        (CLEAN + "1700000000.25,a,4\n", "line 6: .* time_unit=s"),
        ("timestamp,sensor,value\n1,a,1\n", "found are: timestamp, sensor, value.* key_column"),
        (CLEAN + "2023-02-29,a,4\n", "line 6: .* calendar"),
        (CLEAN + "9223372036854775807,a,4\n", "line 6: .* beyond"),
        (CLEAN + '1300,a,"1.234,5"\n', "line 6: the file has both"),
        (CLEAN + '1300,a,"1,23.5"\n', "line 6: the value '1,23.5'"),
        (CLEAN + "1300,a,1e20\n", r"line 6: .* 10\^20"),
        (CLEAN + '1300,"a,4\n1400,a,5\n', "line 6: a quote is never closed"),
        (GERMAN + "1300;a;1.234\n", "line 6: the file has both"),
        ("time;key;value\n1;a;987\n2;a;1.234\n", "line 3: .* thousands"),
        ('time,key,value\n1,a,"1,234"\n', "line 2: .* thousands"),
        (CLEAN.encode("cp1252"), "line 3: the key is not in UTF-8"),
        (b"PK\3\4\0\0", "not text"),
    ],
)
def test_what_is_faulty_or_ambiguous_is_refused_with_its_line(text, words):
    with pytest.raises(spbench.UsageError, match=f"in.csv.*{words}"):
        result_of(text)


def test_sums_are_exact_and_iso_times_are_pythons():
    random, epoch = Random(1), datetime(1970, 1, 1, tzinfo=UTC)
    times = sorted(random.randint(-(10**13), 10**13) for _ in range(300))
    with localcontext(prec=60):
        values = [
            Decimal(random.randint(-(10**18), 10**18)).scaleb(random.randint(-15, 1)) for _ in times
        ]
        records = list(zip(times, "ab" * 150, values, strict=True))
        zones = (timezone(timedelta(minutes=random.randint(-700, 700))) for _ in times)
        given = save(
            ((epoch + timedelta(milliseconds=time)).astimezone(zone).isoformat(), key, value)
            for (time, key, value), zone in zip(records, zones, strict=True)
        )
        for window in (1, 10**12):
            _, lines = table_of(
                "aggregate_threads_win-mapreduce", input=given, nthreads=3, param={"window": window}
            )
            assert parsed(lines) == aggregated(records, window=window)[0]


def test_rounding_and_late_records_are_told():
    row, lines = result_of("time,key,value\n5,a,0.1234567890123456\n4,a,1\n")
    assert lines == [["0", "1000", "a", "1", *["0.123456789012346"] * 3]]
    assert {"values_rounded", "late_records"} <= set(row["warnings"].split())
    assert "line 2" in first_warning(row)


def test_a_sum_that_is_too_large_is_an_error():
    with pytest.raises(spbench.UsageError, match="cannot be kept exact"):
        result_of("time,key,value\n" + "1,a,9e19\n" * 2000)


@pytest.mark.parametrize("options", [{}, {"in_memory": True}, {"items": 9, "frequency": 100}])
@pytest.mark.parametrize("bench", ["aggregate_sequential", "aggregate_threads_key-farm"])
def test_an_empty_stream(bench, options):
    row, lines = result_of("time,key,value\n", bench, test=True, **options)
    assert (row["items"], row["results"], row["throughput"], lines) == (0, 0, None, [])


@pytest.mark.parametrize("in_memory", [False, True])
def test_each_loop_shifts_the_times(in_memory):
    records = [(3, "a", 1), (9, "a", 2), (8, "b", 4)]
    looped = [(time + 7 * n, key, value) for n in range(4) for time, key, value in records][:11]
    windows = {"window": 5, "lateness": 1}
    _, lines = table_of(
        "aggregate_sequential",
        input=save(records),
        items=11,
        batch=2,
        param=windows,
        in_memory=in_memory,
    )
    assert parsed(lines) == aggregated(looped, **windows)[0]


def test_a_parameter_of_the_generator_is_refused_for_a_file():
    with pytest.raises(spbench.UsageError, match="event_rate is for generated records"):
        result_of(CLEAN, param={"event_rate": 5})


def rows(times, form="{}"):
    lines = (f"{form.format(time)},a,{value}\n" for value, time in enumerate(times, 1))
    return "time,key,value\n" + "".join(lines)


SECONDS = range(1_700_000_000, 1_700_000_180, 30)


@pytest.mark.parametrize(
    ("form", "unit"), [("{}", "s"), ("{}.25", "s"), ("{}000999", "us"), ("{}123456789", "ns")]
)
def test_times_in_another_unit(form, unit):
    row, lines = result_of(rows(SECONDS, form), param={"window": 60_000, "time_unit": unit})
    assert [line[4] for line in lines] == ["3", "7", "11"]
    assert lines[0][0] == "1699999980000"
    assert "time_unit_suspect" not in codes(row)


@pytest.mark.parametrize(
    ("times", "remedy"), [(SECONDS, "time_unit=s"), ((20240130, 20240201), "time_format=%Y%m%d")]
)
def test_numbers_stay_milliseconds_with_a_warning_if_they_look_like_other_times(times, remedy):
    row, lines = result_of(rows(times), param={"window": 86_400_000})
    assert len(lines) == 1
    warnings = {x["code"]: x["message"] for x in own_warnings(row)}
    assert remedy in warnings["time_unit_suspect"]


@pytest.mark.parametrize(
    ("times", "param"),
    [
        ((20240130, 20240131, 20240201), {"time_format": "%Y%m%d"}),
        (("2024/01/30 00:00:00", "2024/01/31 10:00:00", "2024/02/01 23:59:59"), {}),
        (("30.01.2024", "31.01.2024", "01.02.2024"), {}),
        (("1/30/2024 12:00 AM", "1/31/2024 1:00 PM", "2/1/2024 9:00 AM"), {}),
    ],
)
def test_dates_in_other_forms(times, param):
    _, lines = result_of(rows(times), param={"window": 86_400_000, **param})
    assert [line[0] for line in lines] == ["1706572800000", "1706659200000", "1706745600000"]


@pytest.mark.parametrize(
    "value", ["-1,234.5", "-1.234,5", "\N{MINUS SIGN}1\N{NO-BREAK SPACE}234,5", "-1'234.50"]
)
def test_thousands_separators_that_can_be_nothing_else(value):
    assert result_of(f"time;key;value\n1;a;{value}\n")[1][0][4] == "-1234.5"


def test_columns_of_other_names():
    names = {"time_column": "timestamp", "key_column": "Sensor ID", "value_column": "x"}
    result_of(CLEAN.replace("time,key,value", "timestamp,sensor id,X"), param=names)
    assert Path("out.csv").read_text("utf-8") == OUTPUT


def test_rows_with_gaps_are_skipped_and_counted():
    row, lines = result_of("time,key,value\n1000,a,1\n1100,a,\n1200,a,null\n,a,5\n1300,a,2\n")
    assert (lines, row["skipped_rows"]) == ([["1000", "2000", "a", "2", "3", "1", "2"]], 3)
    assert "rows_skipped" in codes(row)


def test_a_file_in_order_of_its_keys_names_the_remedies():
    text = "time,key,value\n" + "".join(f"{x}000,{key},1\n" for key in "ab" for x in (1, 2, 3))
    row, _ = result_of(text)
    warnings = {x["code"]: x["message"] for x in own_warnings(row)}
    assert row["late_records"] == 2
    assert "lateness=2000 keeps them all, and so does -param sort=true" in warnings["late_records"]
    for param in ({"sort": True}, {"lateness": 2000}):
        row, lines = result_of(text, param=param)
        assert (len(lines), row["late_records"]) == (6, 0)


@pytest.mark.parametrize("bench", ["aggregate_sequential", "aggregate_epochs"])
def test_keys_like_formulas_stay_text(bench):
    shown = {"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", "'=1": "''=1", "-": "'-"}
    shown |= {"\t=1,": "'\t=1,", "-5": "-5", "+1.5e3": "+1.5e3", "a=1": "a=1", "-inf": "'-inf"}
    text = "time,key,value\n" + "".join(f'1,"{key}",-1.5\n' for key in shown)
    row, lines = result_of(text, bench, test=True)
    assert {(line[2], line[4]) for line in lines} == {(each, "-1.5") for each in shown.values()}
    assert (row["check"], row["digest"]) == ("sql", run_ok(bench, input="in.csv")["digest"])
