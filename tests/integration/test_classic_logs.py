"""SPBench's log files, written from a real run."""

import pandas as pd
import pytest
from support import run_ok

import spbench


def dat(name):
    return pd.read_csv(f"log/{name}.dat", sep=" ")


def test_a_frequency_counts_the_batches_that_an_interval_closed(cli):
    run_ok(batch=50, batch_interval="20ms", frequency=100, items=12, monitor=1000)
    assert cli("export -format classic").code == 0
    assert pd.read_csv("log/general_log.csv", sep=";").Frequency[0] == 50
    assert dat("synthetic_sequential_monitoring_1nth").Tgt_freq[0] == pytest.approx(50)
    assert "frequency_counts_batches" in spbench.load("log").warnings[0]
