"""What a campaign's file means, and what is refused. Nothing here runs."""

import itertools
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from support import ROOT

import spbench
from spbench._planning.options import parse_options
from spbench._planning.planner import make_plan
from spbench._planning.rows import setting_columns
from spbench._util import hardware

ENTRY = "runs:\n  - bench: synthetic_threads_farm\n"
TASK = "c83afd25ec8e4f15-ffef2e4d13aeb72e"


def plan(text, **options):
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return spbench.campaign("c.yaml", print=True, **options)


def test_lists_are_axes_and_the_top_gives_defaults():
    rows = plan("""
name: m
repeat: 2
items: 5
param: {stages: 2, jitter: 0.5}
runs:
  - bench: [synthetic_threads_farm, synthetic_threads_pipe-farm]
    nthreads: [1, 3]
    frequency: [~, 100]
    param: {work_us: [1, "2,3"], jitter: ~}
  - {bench: synthetic_sequential, nthreads: 1:4, repeat: 1, label: alone, items: 7}
""")
    farms = rows[rows.label == "m"]
    found = farms[["pattern", "nthreads", "frequency", "params", "repetition"]].fillna(0)
    assert sorted(found.itertuples(index=False, name=None)) == sorted(
        itertools.product(
            ("farm", "pipe-farm"),
            (1, 3),
            (0, 100),
            ("stages=2 work_us=1", "stages=2 work_us=2,3"),
            (1, 2),
        )
    )
    assert set(farms.item_limit) == {5}
    alone = rows[rows.label == "alone"]
    assert alone[["item_limit", "params"]].values.tolist() == [[7, "jitter=0.5 stages=2"]]


@pytest.mark.parametrize(
    "bench", ["synthetic_threads_farm", "ysb_threads_key-farm", "netmon_epochs", "synthetic_seq_ns"]
)
def test_a_matrix_is_what_exec_plans_for_each_of_its_cells(cli, bench):
    axes = {
        "batch": [None, 7, "auto"],
        "freq_pattern": [None, "spike,1,2,3", "wave,1,10%,90%"],
        "seed": [0, 4],
        "duration": [None, 2],
        "queue": [None] if "_ns" in bench else [None, 5],
    }
    Path("c.yaml").write_text(yaml.safe_dump({"label": "x", "runs": [{"bench": bench, **axes}]}))
    cells = (dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values()))
    plans = (make_plan(parse_options({"bench": bench, "label": "x", **each})) for each in cells)
    expected = [setting_columns(spec) for each in plans for spec in each]
    found = [
        {key: row[key] for key in expected[0]} for row in cli("campaign c.yaml -print -json").rows
    ]
    assert sorted(map(json.dumps, found)) == sorted(set(map(json.dumps, expected)))


@pytest.mark.parametrize(
    ("bench", "axes"),
    [
        ("synthetic_threads_*", {"work_us": [None, "1.0", 2], "stages": [1, "02"]}),
        ("ysb_threads_*", {"window": [10, 20, 40], "slide": [None, 5, 20]}),
        ("bzip2_sequential", {"decompress": [None, "yes", "no"]}),
    ],
)
def test_a_matrix_of_parameters_is_what_exec_plans(bench, axes):
    entry = {"bench": bench, "nthreads": [1, 2], "param": axes}
    rows = plan(yaml.safe_dump({"runs": [entry]}))
    expected = set()
    for each in itertools.product(*axes.values()):
        given = {name: value for name, value in zip(axes, each, strict=True) if value is not None}
        cell = spbench.run(bench, print=True, nthreads=[1, 2], param=given)
        expected |= set(zip(cell.benchmark, cell.nthreads, cell.params, strict=True))
    assert sorted(zip(rows.benchmark, rows.nthreads, rows.params, strict=True)) == sorted(expected)


@pytest.mark.parametrize(
    ("top", "own", "expected"),
    [
        ("{stages: [2, 3]}", "~", [""]),
        ("{stages: 2}", "[~, work_us=1]", ["", "stages=2 work_us=1"]),
        ("stages=2", "{stages: [~, 3]}", ["", "stages=3"]),
        ("stages=2", "work_us=1", ["stages=2 work_us=1"]),
    ],
)
def test_an_entry_replaces_or_clears_the_tops_parameters(top, own, expected):
    assert sorted(plan(f"param: {top}\n{ENTRY}    param: {own}\n").params) == expected


def test_no_such_flag_in_a_list_that_exec_sweeps():
    assert sorted(plan(f"{ENTRY}    nthreads: [~, 3]\n").nthreads) == [1, 3]
    entry = "runs:\n- {app: synthetic, ppi: threads, bench: %s}"
    every = sorted(plan(entry % "all").benchmark)
    assert sorted(plan(entry % "[~, synthetic_threads_farm]").benchmark) == every


def test_a_list_of_sources_is_an_axis_and_says_so(cli):
    Path("c.yaml").write_text("runs:\n- {bench: synthetic_seq_ns, source: [name=a, name=b]}")
    assert "write [[a, b]]" in cli("campaign c.yaml -print").err


def test_rounds_are_whole_and_each_has_its_own_seeded_order():
    text = f"repeat: 3\n{ENTRY}    nthreads: 1:12\n"
    rows = plan(text)
    rounds = [list(rows.nthreads[start : start + 12]) for start in (0, 12, 24)]
    assert list(rows.repetition) == [1] * 12 + [2] * 12 + [3] * 12
    assert all(sorted(each) == list(range(1, 13)) for each in rounds)
    assert len({tuple(each) for each in rounds}) == 3
    assert list(plan(text).nthreads) == list(rows.nthreads)
    assert list(plan(f"order-seed: 1\n{text}").nthreads) != list(rows.nthreads)


def test_a_value_means_what_was_typed():
    rows = plan(
        f"{ENTRY}    nthreads: 1:8\n    items: 1e5\n    label: no\n    seed: 010\n    pin: no\n"
    )
    assert sorted(rows.nthreads) == list(range(1, 9))
    found = rows[["item_limit", "label", "seed", "pin"]].drop_duplicates().values.tolist()
    assert found == [[100_000, "no", 10, False]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_another_system(encoding):
    assert list(plan(f"label: é\n{ENTRY}".replace("\n", "\r\n").encode(encoding)).label) == ["é"]


def test_aliases_merge_and_a_run_asked_for_twice_is_made_once():
    rows = plan("""
runs:
  - &base {bench: synthetic_threads_farm, items: 3, nthreads: [1, 2]}
  - {<<: *base, items: 4}
  - {<<: *base, nthreads: 2, repeat: 2}
""")
    found = sorted(zip(rows.item_limit, rows.nthreads, rows.repetition, strict=True))
    assert found == [(3, 1, 1), (3, 2, 1), (3, 2, 2), (4, 1, 1), (4, 2, 1)]


def test_cores_and_the_short_form():
    text = f"repeat: 9\nshort: {{repeat: 1}}\n{ENTRY}    nthreads: cores\n    short: {{items: 2}}\n"
    (row,) = plan(text, short=True).itertuples()
    assert (row.label, row.item_limit) == ("c-short", 2)
    assert 1 <= row.nthreads <= len(os.sched_getaffinity(0))
    assert len(plan(text)) == 9
    with pytest.raises(spbench.UsageError, match="no short form"):
        plan(ENTRY, short=True)


@pytest.mark.parametrize(
    ("typed", "counts"),
    [
        ("cores-2", [12]),
        ("cores - 2", [12]),
        ("cores/4", [3]),
        ("cores/2-1", [6]),
        ("[cores-14, cores/15]", [1]),
        ("cores-2:cores", [12, 13, 14]),
        ("2:cores/4:cores-5", [2, 5, 8]),
        ("'1,cores/2'", [1, 7]),
        ("[physical_cores, physical_cores/2-2]", [1, 7]),
    ],
)
def test_counts_of_cores(monkeypatch, typed, counts):
    monkeypatch.setattr(hardware, "cores", lambda: hardware.Cores(usable=14, physical=7))
    assert sorted(plan(f"{ENTRY}    nthreads: {typed}\n").nthreads) == counts


@pytest.mark.parametrize(
    "typed",
    ["cores/0", "cores-", "cores+1", "cores*2", "2-cores", "1:cores/1.5", "cores-1/2", "Core"],
)
def test_a_bad_count_of_cores_is_refused_with_the_forms(typed):
    with pytest.raises(
        spbench.UsageError, match=f"line 3: nthreads {re.escape(typed)}: .*cores/2-1"
    ):
        plan(f"{ENTRY}    nthreads: {typed}\n")


@pytest.mark.parametrize(("usable", "physical"), [(4, 4), (8, 4), (48, 24), (15, 15), (256, 256)])
def test_the_power_campaign_has_a_physical_core_for_each_thread(monkeypatch, usable, physical):
    monkeypatch.setattr(hardware, "cores", lambda: hardware.Cores(usable, physical))
    rows = spbench.campaign(ROOT / "examples/campaigns/power.yaml", print=True, cluster="unused")
    farms = rows[rows.pattern == "farm"]
    threads = farms.nthreads * farms.app.map({"protocol": 1, "videofilter": 1, "malware": 2}) + 2
    assert (threads.max(), set(farms.label)) == (physical, {"applications", "daily", "signatures"})


def test_paths_start_at_the_files_folder():
    Path("study").mkdir()
    Path("study/in.txt").write_text("text")
    Path("study/c.yaml").write_text("runs:\n- {bench: wordcount_sequential, input: in.txt}")
    assert list(spbench.campaign("study/c.yaml", print=True).input) == [
        str(Path("study/in.txt").absolute())
    ]


def test_a_runs_task_is_the_same_in_every_version():
    """Or a campaign that an earlier version began would start again."""
    entry = f"name: x\n{ENTRY}    items: 5\n    freq-pattern: wave,1,2,3\n"
    assert list(plan(f"{entry}    param: {{work_us: 1}}\n").task) == [TASK]
    assert list(plan(f"timeout: 9\n{entry}    param: work_us=1\n").task) == [TASK]


BOMB = "runs:\n- label: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"- label: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9)
)
HUNDRED = str(list(range(1, 101)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{ENTRY}    nthread: 2\n", "line 3: there is no key nthread. Did you mean nthreads?"),
        (f"repeet: 2\n{ENTRY}", "line 1: there is no key repeet. Did you mean repeat?"),
        (f"{ENTRY}    items: 1\n    items: 2\n", "line 4: items is there twice"),
        (f"{ENTRY}    benchmark: x\n", "line 3: benchmark is there twice"),
        (f"{ENTRY}    items:\n    - 1\n    - many\n", "line 5: -items many"),
        (f"{ENTRY}    param:\n      work: 1\n", "line 4: -param work: .* Did you mean work_us?"),
        (f"{ENTRY}    param: {{work_us: 100,500}}\n", "line 3: 500 has no value"),
        (f"{ENTRY}    freq-pattern: [wave,1,2,3]\n", "line 3: .* quote each pattern"),
        (f"{ENTRY}    param:\n      stages: [1, 2, x]\n", "line 4: -param stages=x"),
        (f"{ENTRY}    user-arg: [[a, ~]]\n", "line 3: user-arg: ~ cannot"),
        (f"{ENTRY}    items: []\n", "line 3: items has no value"),
        (f"{ENTRY}    repeat: [1, 2]\n", "line 3: repeat must be one"),
        (f"{ENTRY}    label: !x y\n", "line 3: quote"),
        (f"{ENTRY}    name: x\n", "line 3: name belongs at the top"),
        (f"{ENTRY}    json: true\n", "line 3: give -json on the command line"),
        (f"{ENTRY}    input: [test, gone]\n", "line 3: -input gone"),
        (f"{ENTRY}    warmup: [1, 3]\n    duration: 2\n", "line 3: -warmup 3 is not shorter"),
        (f"{ENTRY}  - bench: synthetic_sequential\n    queue: 2\n", "line 4: -queue 2"),
        (f"{ENTRY}  - bench: bzip2_tb_farm\n", "line 3: .*Did you mean bzip2_tbb_farm?"),
        (f"{ENTRY}  - items: 1\n", "line 3: say what to run"),
        (f"{ENTRY}---\n{ENTRY}", "line 4: a file holds one document"),
        (f"name: ../x\n{ENTRY}", "line 1: name: use up to 60"),
        (f"format: 2\n{ENTRY}", "needs a newer spbench"),
        ("runs:\n  - bench: *_farm\n", "line 2: .*Quote a glob"),
        ("runs: &a [*a]\n", "line 1: no &a ends"),
        ("runs: " + "[" * 20 + "]" * 20, "line 1: it is nested too deeply"),
        ("runs:\n\t- bench: x\n", "line 2: it is not valid YAML.* a tab"),
        (f"name:\xa0x\n{ENTRY}", "line 2: .* a no-break space"),
        ("", "line 1: it needs `runs`"),
        ("- bench: x", "line 1: the file must have keys"),
        (BOMB, "passes 200,000 values"),
        (
            f"repeat: 2\n{ENTRY}"
            + "".join(f"    {x}: {HUNDRED}\n" for x in ("items", "seed", "queue")),
            "2,000,000 runs",
        ),
        (
            f"{ENTRY}    nthreads: 1:200\n    items: {HUNDRED}\n    seed: {HUNDRED}\n",
            "2,000,000 runs",
        ),
    ],
    ids=lambda value: value[-25:],
)
def test_a_fault_names_its_file_and_line(text, words):
    with pytest.raises(spbench.UsageError, match=f"c.yaml.*{words}"):
        plan(text)


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("name", ["spbench", "power", "windflow", "streambox"])
def test_the_papers_campaigns_are_valid(name, short):
    file = ROOT / "examples" / "campaigns" / f"{name}.yaml"
    # With a cluster, what this machine lacks does not count.
    rows = spbench.campaign(file, print=True, short=short, cluster="unused")
    assert rows.repetition.max() >= 3
    assert rows.label.nunique() >= 3
