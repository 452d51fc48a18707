"""The flags of another program's run, and the length of its probes."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from spbench._execution.program_job import kafka_properties, secrets_in
from spbench._execution.unpaced_length import items_within
from spbench._planning.options import parse_options
from spbench._planning.planner import make_plan
from spbench._util.errors import UsageError

KAFKA = {"brokers": "127.0.0.1:9"}
REFUSED = [
    ({"program": "no-such-program"}, "there is no command no-such-program"),
    ({"program": "cat | wc"}, "no shell reads the command"),
    ({"program": "cat", "app": "bzip2"}, "records of a query"),
    ({"program": "cat", "bench": "synthetic_sequential"}, "is for another program"),
    ({"program": "cat", "app": "ysb", "match": "none"}, "matched by their windows"),
    ({"program": "cat", "test_result": True}, "keep the answers with -output"),
    ({"program": "cat", "match_window": 5}, "regular expression"),
    ({"program": "cat", "transport": "pipe", "listen": 9}, "-listen is for -transport tcp"),
    ({"program": "cat", "transport": "kafka"}, "needs -brokers"),
    ({"program": "cat", "latency_monitor": True}, "cannot see the stages"),
    ({"program": "cat", "sample": 5}, "every answer is timed"),
    ({"program": "cat", "pin": True}, "taskset"),
    ({"program": "cat", "listen": "70000"}, "-listen"),
    ({"transport": "pipe"}, "a pipe needs -program"),
    ({"transport": "tcp"}, "needs -listen PORT"),
    ({"listen": 9, "ready": "up"}, "-ready reads what -program prints"),
    ({"program": "cat", "match": "none", **KAFKA}, "-match none does not go with kafka"),
    ({"program": "cat -Xsasl.password=x", **KAFKA}, "seems to have a password"),
    ({"program": "sh -c 'job --password x'", **KAFKA}, "seems to have a password"),
    ({"program": "absent --topic top-secret", **KAFKA}, "there is no command absent"),
]


def planned(**options):
    return make_plan(parse_options(options)).configurations


@pytest.mark.parametrize(("options", "words"), REFUSED)
def test_flags_that_do_not_fit_are_refused(options, words):
    with pytest.raises(UsageError, match=words):
        planned(**options)


def test_a_file_that_is_no_command_gets_advice():
    Path("filter.py").write_text("")
    with pytest.raises(UsageError, match=r"write \./filter\.py, or name its interpreter"):
        planned(program="filter.py")


def test_properties_are_read_as_people_save_them():
    text = "\ufeff# A comment\r\n\r\n  sasl.password = a=b:%c#d \r\nclient.id=é\r\n"
    Path("client.properties").write_text(text, newline="")
    properties = kafka_properties("client.properties")
    assert properties == {"sasl.password": "a=b:%c#d", "client.id": "é"}
    assert secrets_in(properties) == ["a=b:%c#d"]


@pytest.mark.parametrize(("line", "words"), [("hunter2", "line 2"), ('c="hunter2"', "in quotes")])
def test_a_wrong_line_of_properties_is_not_repeated(line, words):
    Path("client.properties").write_text(f"a=b\n{line}\n")
    with pytest.raises(UsageError, match=words) as raised:
        kafka_properties("client.properties")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("fixed_s", [0, 0.3, 5])
@pytest.mark.parametrize("rate", [3, 100, 7e4, 3e7])
def test_a_probe_has_the_items_that_fit_its_duration(rate, fixed_s):
    spent_s = []

    def measure(spec):
        spent_s.append((spec.items - 1) / rate)
        status = "failed" if spec.items == 1 and rate > 1e7 else "ok"
        row = {"status": status, "items": spec.items, "elapsed_s": fixed_s + spec.items / rate}
        return SimpleNamespace(row=row)

    spec = SimpleNamespace(items=None, warmup_s=0)
    spec._replace = lambda **fields: SimpleNamespace(**vars(spec) | fields)
    assert items_within(2, spec, measure) == pytest.approx(2 * rate, rel=0.05, abs=1)
    assert sum(spent_s) < 25


def test_a_probe_outlasts_the_warm_up_of_a_program_that_starts_slowly():
    def measure(spec):  # It takes 200,000 lines a second for two seconds, and then a million.
        elapsed_s = min(spec.items, 4e5) / 2e5 + max(spec.items - 4e5, 0) / 1e6
        return SimpleNamespace(row={"status": "ok", "items": spec.items, "elapsed_s": elapsed_s})

    spec = SimpleNamespace(items=None, warmup_s=5)
    spec._replace = lambda **fields: SimpleNamespace(**vars(spec) | fields)
    assert items_within(7, spec, measure) >= 4e5 + 5e6
