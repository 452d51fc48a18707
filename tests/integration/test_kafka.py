"""Programs and engines behind a real Kafka broker. The last test kills it."""

from pathlib import Path

import pytest
from kafka_broker import PASSWORD, Broker, free_address, why_no_broker
from programs import SPBENCH, left_behind, measured, measured_ok, script
from support import wait_for

import spbench

pytestmark = pytest.mark.skipif(bool(why_no_broker()), reason=why_no_broker() or "")
SERVE = [*SPBENCH, "serve", "-bench", "ysb_sequential"]
QUERY = {"app": "ysb", "items": 20_000, "param": {"event_rate": 500}, "batch_size": 100}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("kafka"))
    started.make_topics(records=1, results=1, wide=3, single=1)
    yield started
    started.kill()


def test_lines_come_back_whole_from_a_topic(broker):
    Path("in.txt").write_text("".join(f"{'é' * (n % 50)}\n" for n in range(5000)))
    row = measured_ok(None, brokers=broker.address, input="in.txt", batch_size=9, output="out.txt")
    assert Path("out.txt").read_bytes() == Path("in.txt").read_bytes()
    assert (row["results"], row["cpu_percent"], row["peak_rss_mb"]) == (5000, None, None)


def test_a_program_gets_fresh_topics_and_only_those_are_deleted(broker):
    row = measured_ok(SERVE, brokers=broker.address, ready="^Ready", test_result=True, **QUERY)
    assert row["results"] == 400
    assert row["peak_rss_mb"] > 0
    assert not left_behind()
    assert broker.topics() == {"records", "results", "wide", "single"}


def test_a_program_that_reads_nothing_fails(broker):
    row = measured("true", brokers=broker.address, **QUERY)
    assert "ended before its input did" in row["error"]


def test_an_engine_that_runs_already_needs_no_command(broker, cli):
    engine = cli.start(f"serve -bench ysb_epochs -brokers {broker.address} -topics records,results")
    assert "Ready.\n" in iter(engine.stderr.readline, "")
    row = measured_ok(
        None, brokers=broker.address, topics="records,results", test_result=True, **QUERY
    )
    assert (row["results"], row["cpu_percent"]) == (400, None)
    assert cli.finish(engine).code == 0
    assert {"records", "results"} <= broker.topics()


def test_what_a_topic_held_before_is_no_answer(broker):
    for _ in range(2):
        row = measured_ok(None, brokers=broker.address, topics="single,single", items=50)
        assert row["results"] == 50


def test_several_partitions_need_ids(broker):
    wide = {"brokers": broker.address, "topics": "wide,wide", "items": 3000}
    with pytest.raises(spbench.UsageError, match="several partitions"):
        measured(None, **wide)
    row = measured_ok(None, match=r"id=(\d+)", idle_timeout=3, **wide)
    assert (row["results"], row["unanswered"]) == (3000, 0)
    with pytest.raises(spbench.UsageError, match="no topic absent"):
        measured(None, brokers=broker.address, topics="absent,single")


def test_a_password_is_used_and_never_stored(broker, cli):
    lines = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=me\n"
    Path("client.properties").write_text(f"{lines}sasl.password={PASSWORD}\n")
    guarded = {"brokers": broker.guarded_address, "kafka_config": "client.properties", "items": 20}
    assert measured_ok(None, **guarded)["results"] == 20
    row = measured(script("sys.exit(open('client.properties').read())"), **guarded)
    assert "sasl.password=[hidden]" in row["error"]
    stored = [x for x in Path("results").rglob("*") if x.is_file()]
    assert len(stored) > 2
    assert not any(PASSWORD.encode() in each.read_bytes() for each in stored)

    Path("client.properties").write_text(f"{lines}sasl.password=wrong\n")
    assert "uthentication" in measured(None, startup_timeout=2, **guarded)["error"]


def test_doctor_gives_the_brokers_floor(broker, cli):
    floors = {x["check"]: x["value"] for x in cli(f"doctor -json -brokers {broker.address}").rows}
    assert min(floors[f"{each}_floor"] for each in ("pipe", "tcp", "kafka")) > 0


def test_a_broker_that_is_away():
    address = free_address()
    row = measured(None, brokers=address, startup_timeout=0.5)
    assert f"no Kafka broker answered at {address}" in row["error"]


def test_a_broker_that_is_killed_midway(broker, cli):
    program = "sleep 999"
    process = cli.start(
        f"exec -brokers {broker.address} -frequency 500 -duration 999 -json -program", program
    )
    wait_for(broker.holds_messages)
    broker.kill()
    result = cli.finish(process)
    (row,) = result.rows
    assert (result.code, row["status"]) == (1, "failed")
    assert "the Kafka brokers went away" in row["error"]
    assert not left_behind()
