"""Real runs beside busy programs, under a stop, with child processes and on chosen CPUs."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import new, run, run_ok, stored

import spbench

CPUS = sorted(os.sched_getaffinity(0))


def message(row, code):
    (found,) = (x["message"] for x in stored(row["run_dir"])["warnings"] if x["code"] == code)
    return found


def test_programs_that_share_the_runs_cpu_are_measured_and_named():
    shell = shutil.copy("/bin/sh", Path("hog").absolute())
    on_one_cpu = ["taskset", "-c", str(CPUS[0])]
    hogs = [subprocess.Popen([*on_one_cpu, shell, "-c", "while :; do :; done"]) for _ in range(5)]
    try:
        row = run_ok(param="work_us=1000", duration=1.5, executor=on_one_cpu)
    finally:
        for each in hogs:
            each.kill()
            each.wait()
    # The one CPU is never idle, so whatever the run did not get went to others.
    shares = (row[f"{name}_percent"] for name in ("cpu", "other_cpu", "steal"))
    assert sum(shares) == pytest.approx(100, abs=25)
    assert min(row["other_cpu_percent"], row["disturbance_percent"]) > 50
    assert "hog (" in message(row, "disturbed")
    assert spbench.trace(row["run_dir"])["other_cpu_percent"].median() > 50


def test_a_run_that_was_stopped_says_so(cli):
    process = cli.start("exec -bench synthetic_sequential -frequency 100 -duration 4 -results out")
    child = cli.running_child(process)
    time.sleep(0.3)
    child.send_signal(signal.SIGSTOP)
    time.sleep(1.5)
    child.send_signal(signal.SIGCONT)
    cli.finish(process)
    (row,) = spbench.load("out").to_dict("records")
    # The first item that fell due during the stop waited for nearly all of it.
    assert 0.5 < row["stopped_s"] <= row["response_max_ms"] / 1000 + 0.1
    assert "it was stopped for" in message(row, "disturbed")
    assert spbench.trace(row["run_dir"])["stopped_s"].sum() > 0.5


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("waits", [True, False])
def test_the_cpu_time_of_a_forked_child_is_counted(cli, waits):
    source = new(cli, "new -ppi forks -from sequential")
    # The child works for 0.3 s of CPU time. It is then waited for, or else it stays alive.
    work = f"""
    int done[2];
    char byte = 0;
    if (pipe(done) != 0) return;
    if (fork() == 0) {{
      while (clock() < 0.3 * CLOCKS_PER_SEC) {{}}
      if (write(done[1], &byte, 1) == 1 && !{int(waits)}) pause();
      _exit(0);
    }}
    if (read(done[0], &byte, 1) == 1 && {int(waits)}) wait(nullptr);
    stream.finish("""
    headers = "#include <sys/wait.h>\n#include <unistd.h>\n#include <ctime>\n"
    source.write_text(headers + source.read_text().replace("stream.finish(", work))
    row = run_ok("synthetic_forks", items=1)
    assert row["cpu_s"] == pytest.approx(0.3, abs=0.05)
    assert "child_processes" in row["warnings"].split()


@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_pin_cpus_places_the_workers_the_sink_and_the_source_in_its_order():
    first, last = CPUS[0], CPUS[-1]
    row = run_ok("synthetic_threads_farm", nthreads=2, pin_cpus=[last, last, first], items=10)
    assert row["placement"] == f"{last} {last} {first} {last}"
    assert (row["pin"], row["pin_cpus"]) == (True, f"{last} {last} {first}")
    assert run_ok(items=1)["placement"] is None


def test_pin_cpus_refuses_a_cpu_that_the_run_may_not_use():
    with pytest.raises(spbench.UsageError, match=f"may not use CPU {CPUS[0] + 1}. Choose among"):
        run(pin_cpus=CPUS[0] + 1, executor=f"taskset -c {CPUS[0]}")


def test_sampling_times_fewer_batches_and_changes_no_count_and_no_digest():
    options = {"items": 100_001, "nthreads": 2, "queue": 64, "test": True}
    whole, sampled = (run_ok("synthetic_threads_farm", **options, sample=n) for n in (1, 100))
    assert [sampled[x] for x in ("items", "digest")] == [100_001, whole["digest"]]
    assert (whole["sample"], sampled["sample"]) == (None, 100)
    histograms = Path(sampled["run_dir"], "histograms.json").read_text()
    assert '"count":1001' in histograms.replace(" ", "")
    assert spbench.trace(sampled["run_dir"])["items"].sum() == 100_001


def test_an_empty_pipeline_is_bound_by_the_harness_and_a_slow_one_is_not():
    assert "harness_bound" in run_ok(items=100_000)["warnings"].split()
    assert "harness_bound" not in run_ok(items=100, param="work_us=100")["warnings"].split()


def test_the_duration_closes_a_batch_that_is_being_read():
    assert run_ok("bzip2_sequential", batch_size=100, duration="1us")["items"] < 100
