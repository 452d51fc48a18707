"""What the `epochs` PPI refuses, whether it is the built-in one or a user's copy."""

import pytest
from fake_backend import reports
from support import new


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("tweets_epochs -param unit=items", "no count windows"),
        ("join_epochs -param ordered=false", "decides the order"),
        ("grep_epochs -param epoch_records=0", "epoch_records=0"),
        ("join_epochs -param in_order=on -queue 2", "whole epoch"),
        ("join_threads_key-farm", "no such benchmark"),
    ],
)
def test_what_cannot_work_is_refused(cli, line, words):
    cli(f"exec -bench {line}").refused(words)


@pytest.mark.parametrize("origin", ["epochs", "ysb_epochs"])
def test_a_copy_keeps_the_bound_on_output_delay_and_the_refusal(cli, backend, origin):
    new(cli, f"new -ppi mine -from {origin}")
    cli("exec -bench ysb_mine -param in_order=on -queue 2").refused("whole epoch")
    assert cli("exec -bench ysb_mine -param in_order=on -print").code == 0
    assert cli("exec -bench ysb_mine -queue 2 -print").code == 0

    backend.script = [reports(output_delay_p99_ms=6.0)] * 20
    (row,) = cli("sustain -bench ysb_mine -items 100 -max-output-delay 5 -json").rows
    assert (row["limit"], row["max_output_delay_ms"]) == ("output_delay", 5)
