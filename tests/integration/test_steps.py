"""Chains of typed steps: the template, `fraud` and `spike`, against answers worked out here."""

import csv
import random
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest
from support import PARALLEL_PPIS, codes, needing, new, run, run_ok, stored

import spbench


def table(path):
    with Path(path).open(newline="") as file:
        return list(csv.reader(file))[1:]


def test_the_template_over_a_file(cli, quick_builds):
    source = new(cli, "new-app -app orders -steps")
    text = source.read_text()
    assert len(text.splitlines()) < 40
    noted = '.on_close([setup] { setup.note("answer", 42); })\n.write('
    source.write_text(text.replace(".write(", noted))
    draw = random.Random(1)
    orders = [(draw.choice(["ann", "bo,b", "cy"]), draw.randrange(3000)) for _ in range(300)]
    lines = "\r\n".join(f"{name} {amount}" for name, amount in orders)
    Path("orders.txt").write_bytes(lines.encode("utf-8-sig"))
    totals, expected = defaultdict(int), []
    for name, amount in 2 * [each for each in orders if each[1] >= 500]:
        before, totals[name] = totals[name], totals[name] + amount
        expected += [[name, str(x)] for x in range(1000, totals[name] + 1, 1000) if x > before]

    for bench, options in (
        ("orders_sequential", {"in_memory": True}),
        ("orders_threads_farm", {"nthreads": 3, "batch_size": 7, "test_result": True}),
    ):
        row = run_ok(bench, input="orders.txt", items=600, output="out.csv", **options)
        assert table("out.csv") == expected
        assert (row["items"], row["results"]) == (600, len(expected))
        assert spbench.trace(row["run_dir"])["items"].sum() == 600
        assert stored(row["run_dir"])["notes"] == {"answer": 42}
    assert "results" in cli("exec -bench orders_sequential").out
    assert "Milestones" in cli("list-op -app orders").out


def test_lines_of_any_length_come_through_whole(cli, quick_builds):
    new(cli, "new-app -app echo -steps").write_text(
        "#include <spbench/chain.hpp>\n"
        "SPB_APPLICATION(setup) { return spb::chain::lines(setup).write(); }\n"
    )
    draw = random.Random(4)
    lengths = [0, 0, 1, 5, 300, 2**16 - 2, 2**16 - 1, 2**16, 200_000]
    lines = [draw.choice("abc") * draw.choice(lengths) for _ in range(60)] + ["last"]
    contents = "".join(line + draw.choice(["\n", "\r\n"]) for line in lines).rstrip().encode()
    Path("in.txt").write_bytes(contents)
    for in_memory in (False, True):
        row = run_ok("echo_sequential", input="in.txt", items=122, in_memory=in_memory, output="o")
        assert Path("o").read_text().splitlines() == 2 * lines
        assert row["bytes_in"] == 2 * len(contents)


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
@pytest.mark.parametrize("app", ["fraud", "spike"])
def test_every_ppi_finds_the_planted_cases(app, ppi):
    rows = run(f"{app}_{ppi}_*", nthreads=3, batch_size=[1, 50], items=6000, test_result=True)
    assert {row["status"] for row in rows} == {"ok"}
    assert len({(row["digest"], row["results"]) for row in rows}) == 1
    assert 0 < rows[0]["results"] < 60


@pytest.mark.parametrize("bench", [needing(x, x) for x in ("fraud_mpi", "spike_mpi")])
def test_on_ranks(bench):
    assert run_ok(bench, nthreads=2, batch_size=100, test_result=True)["results"] > 0


def test_spike_on_a_spreadsheets_file():
    draw = random.Random(2)
    readings = [(draw.choice(["a;1", 'b "2"']), round(draw.uniform(19, 21), 2)) for _ in range(400)]
    with Path("in.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["Time", " Temperature", "SENSOR"])
        writer.writerows(["x\ny", str(value).replace(".", ","), name] for name, value in readings)
        writer.writerow(["", "", ""])
    seen, expected = defaultdict(list), []
    for name, value in readings:
        seen[name].append(value)
        if abs(value - (mean := fmean(seen[name][-25:]))) > 0.03 * mean:
            expected.append((name, value, pytest.approx(mean)))
    options = {"param": {"window": 25}, "output": "out.csv", "test_result": True}
    row = run_ok("spike_threads_farm", input="in.csv", nthreads=2, **options)
    assert [(x, float(y), float(z)) for x, y, z in table("out.csv")] == expected
    assert (row["items"], row["results"]) == (400, len(expected))


def test_fraud_with_a_model_of_ones_own():
    draw = random.Random(3)
    model = {(a, b): draw.choice([0, 0.02, 0.2]) for a in range(18) for b in range(18)}
    lines = (f"{a},{b},{chance}\n" for (a, b), chance in model.items() if chance)
    Path("model.csv").write_text("from,to,probability\n" + "".join(lines))
    records = [(f"c{draw.randrange(9)}", f"t{n}", draw.randrange(18)) for n in range(500)]
    lines = (",".join(map(str, each)) + "\n" for each in records)
    Path("in.csv").write_text("customer,transaction,state\n" + "".join(lines))
    states, expected = defaultdict(list), []
    for customer, name, state in records:
        states[customer].append(state)
        chances = [model[each] for each in pairwise(states[customer][-5:])]
        if len(chances) == 4 and (score := 1 - fmean(chances)) > 0.96:
            expected.append((customer, name, pytest.approx(score)))
    options = {"param": {"model": "model.csv"}, "output": "out.csv", "test_result": True}
    run_ok("fraud_threads_farm", input="in.csv", nthreads=2, batch_size=4, **options)
    assert [(x, y, float(z)) for x, y, z in table("out.csv")] == expected != []


def test_with_no_results_there_is_no_latency():
    row = run_ok("spike_sequential", param={"threshold": 5}, items=500, latency_monitor=True)
    assert (row["items"], row["results"], row["latency_p99_ms"]) == (500, 0, None)
    assert "no_results" in codes(row)


def test_the_parts_of_a_result_add_up():
    options = {"nthreads": 2, "batch_size": 8, "frequency": 50_000, "param": {"threshold": 0.003}}
    row = run_ok("spike_threads_pipe-farm", latency_monitor=True, **options)
    (parts,) = spbench.explain(row["run_dir"]).parts
    assert sum(each["ms"] for each in parts) == pytest.approx(row["response_mean_ms"], rel=1e-3)


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"1,20.5\n", "line 1: the header has no column sensor"),
        (b"sensor,temperature,Sensor\n", "more than one column sensor"),
        (b"sensor,temperature\n", "has no items"),
        (b"sensor,temperature\n\n1,20,5\n", "line 3: it has 3 fields, and the header has 2"),
        (b"sensor,temperature\n1,20 C\n", "line 2: temperature '20 C': it is not a plain number"),
        (b"sensor,temperature\n1,nan\n", "not a plain number"),
        (b"sensor,temperature\n,20\n", "sensor '': it is empty"),
        (b'sensor,temperature\n"1,20\n', "a quote is never closed"),
        ("sensor,temperature\n1,20\n".encode("utf-16"), "UTF-16"),
        (b"sensor,temperature\r1,20\r", "end in CR alone"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(cli, contents, words):
    Path("in.csv").write_bytes(contents)
    result = cli("exec -bench spike_sequential -input in.csv")
    assert (result.code, words in result.err) == (2, True), result.err


def test_a_parameter_of_the_generator_is_refused_for_a_file(cli):
    Path("in.csv").write_text("sensor,temperature\n1,20\n")
    cli("exec -bench spike_sequential -input in.csv -param sensors=3").refused("generated")
