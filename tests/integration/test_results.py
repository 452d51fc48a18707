"""What real runs leave in the results folder."""

import csv
import os
from pathlib import Path

from support import SEQUENTIAL, run_ok, stored

import spbench

CONTRACT = """
    run_id status error warnings label started_at host machine_id run_dir
    benchmark app ppi pattern input nthreads threads_seen batch_size frequency freq_pattern arrival
    params repetition source items results batches bytes_in elapsed_s throughput
    backlog_max backlog_end late_records
    latency_mean_ms latency_min_ms latency_p50_ms latency_p90_ms latency_p99_ms latency_p999_ms
    latency_max_ms response_mean_ms response_min_ms response_p50_ms response_p90_ms response_p99_ms
    response_p999_ms response_max_ms cpu_s cpu_percent peak_rss_mb energy_j digest output
"""
TRACE = (
    "time_s,items,throughput,target_frequency,backlog,batch_size,latency_mean_ms,latency_p99_ms,"
    "response_mean_ms,response_p99_ms,cpu_percent,rss_mb,power_w,other_cpu_percent,steal_percent,"
    "throttled_percent,stopped_s"
)


def index_rows():
    with Path("results/runs.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_json_csv_and_folder_hold_one_row_in_any_locale(cli):
    german = os.environ | {"LC_ALL": "de_DE.UTF-8"}
    line = f"exec -bench {SEQUENTIAL} -frequency 2500.5 -items 50 -param work_us=1.5 -label é -json"
    (row,) = cli.as_subprocess(line, env=german).rows
    assert list(row)[: len(CONTRACT.split())] == CONTRACT.split()
    assert (row["params"], row["frequency"], row["label"]) == ("work_us=1.5", 2500.5, "é")
    assert index_rows() == [
        {key: "" if value is None else str(value) for key, value in row.items()}
    ]
    described = stored(row["run_dir"])
    assert (described["format"], described["summary"]) == (1, row)
    assert described["spec"]["params"]["stages"] == "1"
    assert described["machine"]["allowed_cpus"] == sorted(os.sched_getaffinity(0))
    assert described["machine"]["kernel"] == os.uname().release
    assert Path(row["run_dir"], "trace.csv").read_text().splitlines()[0] == TRACE


def test_library_versions_are_recorded():
    libraries = stored(run_ok("bzip2_tbb_farm", items=1)["run_dir"])["machine"]["libraries"]
    assert libraries["bz2"].startswith("1.")
    assert int(libraries["tbb"].split(".")[0]) >= 2021


def test_two_commands_at_once_lose_and_repeat_nothing(cli):
    both = [cli.start(f"exec -bench {SEQUENTIAL} -repeat 12 -json") for _ in range(2)]
    made = sorted(row["run_id"] for process in both for row in cli.finish(process).rows)
    assert len(set(made)) == 24
    assert sorted(row["run_id"] for row in index_rows()) == made == list(spbench.load()["run_id"])
