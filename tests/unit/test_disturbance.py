"""How much a run may have lost to the machine, from made-up figures."""

import pytest
from support import run

import spbench
from spbench._execution.backends.disturbance import empty_unsettled, judge_disturbance
from spbench._util.values import cpu_list


class Programs:
    def busiest(self, _cpus):
        return ["make (90%)"]


def judged(cpus=2, run_delay_s=0, **figures):
    summary = dict.fromkeys(("other_cpu_percent", "steal_percent", "throttled_percent"), 0)
    summary |= {"stopped_s": 0, "elapsed_s": 10, "cpu_s": 10, "children_cpu_s": 0, **figures}
    usual = {"total_run_delay_s": run_delay_s, "threads": 1, "pinned_cpus": 0, "pinned_other_s": 0}
    contention = usual | figures | {"run_delay_s": run_delay_s, "cpus": range(cpus)}
    summary |= {"contention": contention, "warnings": []}
    judge_disturbance(summary, Programs())
    return summary["disturbance_percent"], "".join(x.message for x in summary["warnings"])


@pytest.mark.parametrize(
    ("figures", "percent", "cause"),
    [
        ({}, 0, ""),
        ({"other_cpu_percent": 4}, 2, ""),
        ({"other_cpu_percent": 170, "run_delay_s": 7}, 85, "170% of a core, and the busiest was"),
        # One busy program among 64 CPUs matters only if a thread of the run waits for it.
        ({"cpus": 64, "threads": 8, "other_cpu_percent": 100}, 1.5, ""),
        ({"cpus": 64, "threads": 64, "other_cpu_percent": 100, "run_delay_s": 5}, 50, "make (90%)"),
        # Threads that wait for each other are no disturbance.
        ({"threads": 9, "run_delay_s": 8}, 0, ""),
        ({"run_delay_s": 8, "children_cpu_s": 9}, 0, ""),
        (
            {"cpus": 128, "threads": 300, "run_delay_s": 6, "total_run_delay_s": 1700}
            | {"other_cpu_percent": 50},
            0.3,
            "",
        ),
        # A program on the other hardware thread of a pinned thread's core makes no thread wait.
        (
            {"cpus": 64, "other_cpu_percent": 100, "pinned_cpus": 2, "pinned_other_s": 10},
            50,
            "other programs used 100%",
        ),
        # In 50 ms, one step of the kernel's counter is a fifth of a core.
        ({"elapsed_s": 0.05, "other_cpu_percent": 20, "steal_percent": 20}, 0, ""),
        # The share of a core is not given for so short a run, though the wait is known exactly.
        ({"elapsed_s": 0.02, "other_cpu_percent": 86, "run_delay_s": 0.012}, 50, "used its cores"),
        ({"steal_percent": 20, "cpu_s": 8}, 20, "the hypervisor took 20% of a core"),
        (
            {"throttled_percent": 50, "cpu_s": 5, "run_delay_s": 5},
            50,
            "speed: a CPU quota held back 50% of a core",
        ),
        ({"stopped_s": 3}, 30, "it was stopped for 3 s"),
        ({"stopped_s": 3, "elapsed_s": 300}, 1, "it was stopped for 3 s"),
        ({"stopped_s": 5, "steal_percent": 50, "cpu_s": 2}, 75, "a core; it was stopped"),
    ],
)
def test_the_loss_and_its_cause(figures, percent, cause):
    found, message = judged(**figures)
    assert found == pytest.approx(percent, abs=0.3)
    assert (cause in message, bool(message)) == (True, bool(cause))


def test_others_cpu_time_is_empty_in_the_first_rows_of_a_trace():
    rows = [{"time_s": time_s, "other_cpu_percent": 86} for time_s in (0.004, 0.1)]
    empty_unsettled(rows)
    assert [row["other_cpu_percent"] for row in rows] == [None, 86]


@pytest.mark.parametrize(
    ("given", "cpus"),
    [("0,2,4-7", (0, 2, 4, 5, 6, 7)), ("3 1 1", (3, 1, 1)), ([5, "0-1"], (5, 0, 1)), (0, (0,))],
)
def test_lists_of_cpus(given, cpus):
    assert cpu_list(given) == cpus


@pytest.mark.parametrize("given", ["", "a", "1,,2", "-1", "7-4", "0-99999", "1-2-3", "0.5", []])
def test_what_is_no_list_of_cpus_is_refused(given):
    with pytest.raises(spbench.UsageError, match="-pin-cpus"):
        run(pin_cpus=given)


def test_a_query_cannot_be_sampled():
    with pytest.raises(spbench.UsageError, match="-sample: ysb is a query"):
        run("ysb_sequential", sample=10)
