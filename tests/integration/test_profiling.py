"""Real runs under -counters and -profile. Those that need a permission or perf skip without it."""

import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import psutil
import pytest
from support import codes, is_gone, new, run, run_ok, wait_for

import spbench
from spbench._execution.profiling.perf import check_perf
from spbench._execution.profiling.permission import PARANOID_FILE

UNPRIVILEGED = "setpriv --bounding-set=-all --inh-caps=-all"
# For each batch, the PPI starts a thread that sleeps 5 times and touches 20 new pages.
_HEADERS = """
#include <sys/mman.h>
#include <unistd.h>
#include <thread>
static void on_a_new_thread() {
  std::thread([] {
    const long page = sysconf(_SC_PAGESIZE);
    auto* memory = (char*)mmap(0, 20 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 20; ++i) memory[i * page] = 1;
    munmap(memory, 20 * page);
    for (int i = 0; i < 5; ++i) usleep(200);
  }).join();
}
"""


@pytest.fixture
def _perf():
    try:
        check_perf()
    except spbench.UsageError as error:
        pytest.skip(str(error))


def skip_unless_privileges_matter():
    can_drop = subprocess.run(["sh", "-c", f"{UNPRIVILEGED} true"], check=False).returncode == 0
    if not (can_drop and PARANOID_FILE.exists() and int(PARANOID_FILE.read_text()) >= 2):
        pytest.skip("needs root, on a kernel that restricts perf events")


def folded(row):
    lines = Path(row["run_dir"], "profile.folded").read_text().splitlines()
    return Counter({stack: int(n) for stack, _, n in (line.rpartition(" ") for line in lines)})


def share_of(name, stacks):
    return sum(count for stack, count in stacks.items() if name in stack) / stacks.total()


@pytest.mark.usefixtures("quick_builds")
@pytest.mark.parametrize("privileged", [True, False])
def test_counts_cover_later_threads_and_leave_out_the_warm_up(cli, privileged):
    if not privileged:
        skip_unless_privileges_matter()
    source = new(cli, "new -ppi spawns -from sequential")
    source.write_text(
        _HEADERS + source.read_text().replace("stream.finish(", "on_a_new_thread(); stream.finish(")
    )
    executor = {} if privileged else {"executor": UNPRIVILEGED}
    row = run_ok("synthetic_spawns", counters=True, warmup=0.4, duration=0.8, **executor)
    assert row["page_faults_per_item"] == pytest.approx(20, abs=2)
    # The sixth switch is the launcher's wait for the thread. A busy machine adds a few more.
    assert 5.5 < row["context_switches_per_item"] < 10
    assert (row["migrations_per_item"] is None) == ("counters_limited" in codes(row))
    assert privileged or row["migrations_per_item"] is None
    assert row["cycles_per_item"] != 0


def test_the_monitors_own_switches_are_not_counted():
    row = run_ok(counters=True, items=5, param="sleep_us=100000", monitor=5)
    assert 0.9 < row["context_switches_per_item"] < 4  # The monitor wakes 20 times in each item.
    assert run_ok()["context_switches_per_item"] is None


@pytest.mark.usefixtures("_perf")
def test_a_profile_names_the_users_operators_in_the_measured_span(cli):
    source = next(new(cli, "new-app -app busy -operators Early Light Heavy").parent.glob("*.cpp"))
    spin = """
    #include <ctime>
    [[gnu::always_inline]] inline void spin(long rounds) {
      for (long i = 0; i < rounds; ++i) asm volatile(".rept 64; nop; .endr");
    }
    """
    text = spin + source.read_text()
    # Early works for the first 0.3 s of CPU time, all of it within the first item.
    bodies = {"Early": "while (clock() < 0.3 * CLOCKS_PER_SEC) spin(9999);"}
    for name, body in (bodies | {"Light": "spin(20000);", "Heavy": "spin(60000);"}).items():
        text = text.replace(f"void {name}(Item& item) {{", f"void {name}(Item& item) {{ {body}")
    source.write_text(text)
    options = {"warmup": 2.5, "duration": 4, "executor": "timeout 100"}
    before = set(Path(tempfile.gettempdir()).iterdir())
    row = run_ok("busy_threads_farm", profile=True, **options)
    stacks = folded(row)
    assert share_of("Early", stacks) < 0.1
    assert share_of("Heavy", stacks) / share_of("Light", stacks) == pytest.approx(3, rel=0.5)
    assert share_of("Monitor::watch", stacks) == share_of("PyEval", stacks) == 0
    assert stacks.total() == pytest.approx(499 * row["cpu_s"], rel=0.3)
    assert "child_processes" not in codes(row)
    assert Path(row["run_dir"], "profile.svg").exists()
    assert set(Path(tempfile.gettempdir()).iterdir()) == before


@pytest.mark.usefixtures("_perf")
def test_the_usual_build_and_that_for_a_profile_are_both_kept(cli):
    new(cli, "new -benchmark both -app synthetic -ppi threads")
    results = [cli(f"exec -bench both -items 10 {flag}") for flag in ("", "-profile") * 2]
    assert [each.code for each in results] == [0] * 4
    assert ["Building" in each.err for each in results] == [True, True, False, False]


@pytest.mark.usefixtures("_perf")
def test_a_profiled_run_can_be_checked_or_time_out_or_have_no_sample():
    checked = run_ok(profile=True, test=True, items=100, param="work_us=2000")
    assert checked["verified"]
    assert folded(checked).total() == pytest.approx(499 * checked["cpu_s"], rel=0.4)
    (late,) = run(profile=True, duration=100, timeout=0.5, param="work_us=100")
    assert (late["status"], list(Path(late["run_dir"]).glob("profile*"))) == ("timeout", [])
    short = run_ok(profile=True, items=1)
    assert {"no_profile", "profile_incomplete"} & set(codes(short))
    assert [x for x in psutil.Process().children() if x.name().startswith("perf")] == []


@pytest.mark.usefixtures("_perf")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_perf_ends_with_the_command(cli, ending):
    process = cli.start("exec -bench synthetic_sequential -profile -duration 100")
    cli.running_child(process)
    children = psutil.Process(process.pid).children(recursive=True)
    assert any(each.name().startswith("perf") for each in children)
    process.send_signal(ending)
    assert cli.finish(process).code == {signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
    wait_for(lambda: all(map(is_gone, children)))


@pytest.mark.usefixtures("_perf")
def test_a_user_without_privileges_gets_a_profile_without_the_kernel():
    skip_unless_privileges_matter()
    if int(PARANOID_FILE.read_text()) > 2:
        pytest.skip("this kernel forbids all sampling")
    words = "exec -bench synthetic_sequential -profile -param work_us=300"
    command = [*UNPRIVILEGED.split(), sys.executable, "-m", "spbench", *words.split()]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "leaves out the time in the kernel" in said
    assert "Flame graph of" in said


def test_a_forbidden_perf_is_refused_before_any_run(cli, tmp_path):
    (perf := tmp_path / "perf").write_text("#!/bin/sh\necho No permission >&2\nexit 1\n")
    perf.chmod(0o755)
    result = cli(
        "exec -bench synthetic_sequential -profile",
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
    )
    result.refused("perf may not sample here")
    assert "[1/1]" not in result.err
