"""The columns and the warning of -counters, from made-up counts."""

import errno

import pytest
from fake_backend import reports
from support import codes, first_warning, run_ok

import spbench
from spbench._execution.profiling import permission


def test_counts_are_divided_by_the_items_and_what_is_lacking_is_empty(backend):
    backend.script.append(reports(context_switches=2500.0, migrations=0.0, counters_errno=0))
    row = run_ok(counters=True, items=1000)
    assert (row["context_switches_per_item"], row["migrations_per_item"]) == (2.5, 0)
    assert (row["cycles_per_item"], codes(row)) == (None, [])
    summary = spbench.summarize(row["run_dir"], metric="context_switches_per_item")
    assert 2.5 in summary.iloc[0].tolist()


def test_the_table_shows_only_the_counts_that_there_are(cli, backend):
    backend.script.append(reports(page_faults=1234.0))
    table = cli("exec -bench synthetic_sequential -counters -items 100").out
    assert ("faults" in table, "12.3" in table, "cycles" in table) == (True, True, False)


@pytest.mark.parametrize(
    ("counts", "level", "words"),
    [
        ({"context_switches": 1}, "2", ["migrations are empty", "perf_event_paranoid=1` allows"]),
        ({"context_switches": 1, "cycles": 5}, "2", ["hardware counts leave out the kernel"]),
        ({}, "1", ["page faults are empty", "a container or a security policy"]),
        ({}, None, ["Use a kernel that has perf events"]),
    ],
)
def test_a_refusal_is_reported_with_its_remedy(
    backend, monkeypatch, tmp_path, counts, level, words
):
    monkeypatch.setattr(permission, "PARANOID_FILE", tmp_path / "paranoid")
    if level:
        permission.PARANOID_FILE.write_text(level)
    backend.script.append(reports(counters_errno=errno.EACCES, **counts))
    row = run_ok(counters=True)
    assert codes(row) == ["counters_limited"]
    assert [each for each in ["Permission denied", *words] if each not in first_warning(row)] == []


@pytest.mark.parametrize("flag", ["-counters", "-profile"])
def test_ranks_are_refused(cli, flag):
    cli(f"exec -bench bzip2_mpi {flag}").refused(flag, "would miss the worker ranks")
