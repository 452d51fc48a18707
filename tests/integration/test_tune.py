"""`tune` on real runs. The stages sleep, so the answers hold on a busy machine too."""

import shlex

import spbench


def test_the_choice_holds_its_rate_and_its_line_runs(cli):
    line = "tune -bench synthetic_threads_farm -param sleep_us=20000 -frequency 110 -duration 0.6"
    result = cli(line, *("-nthreads", "1,2,8", "-batch-size", 1, "-wait", "block", "-repeat", 1))
    assert result.code == 0, result.err
    (row,) = cli("", *shlex.split(result.out.splitlines()[-1])[1:], "-json").rows
    # Two workers reach at most 100 items a second.
    assert (row["status"], row["nthreads"], row["frequency"]) == ("ok", 8, 110)
    assert spbench.load(label="tune").latency_monitor.iloc[0]


def test_a_serial_limit_is_named(cli):
    result = cli(
        "tune -bench synthetic_sequential -param sleep_us=5000 -frequency 400 -duration 0.3"
    )
    assert result.code == 1
    assert "fell behind the arrivals" in result.err
    assert "Stage1 is the bottleneck" in result.err
