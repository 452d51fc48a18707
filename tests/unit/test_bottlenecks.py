"""The bottleneck, the advice and the bound, for runs whose times are made up."""

import pytest
from timed_runs import explained, farm, stage

from spbench._analysis.explain.differences import configurations_of, find_differences

BEHIND = {"warnings": "rate_not_sustained", "frequency": 2000.0}


def test_a_saturated_stage_is_named_with_more_workers_to_try():
    stages = farm(stage("Parse", 0.4, 2, 2), stage("Rank", 1.96, 2, 3))
    found = explained(stages, [1, 1, 2, 2], benchmark="ferret_threads_pipe-farm", nthreads=2)
    assert found.bottleneck == "Rank"
    assert found.summary.startswith("Rank is the bottleneck: its 2 workers are busy 98% ")
    assert "try -workers Rank=8." in found.summary  # 5.6 of the 8 cores are free.
    assert [(x.stage, x.workers, x.busy) for x in found.stages[1:3]] == [
        ("Parse", 2, 0.2),
        ("Rank", 2, 0.98),
    ]


def test_operators_that_share_workers_are_judged_together():
    fused = [stage("A", 0.6, 2, 0), stage("B", 0.8, 2, 0, follows=True)]
    fused.append(stage("C", 0.56, 2, 0, follows=True))
    # As under OpenMP, any of four threads may run the two workers.
    found = explained([stage("Source", 0.01), *fused, stage("Sink", 0.01)], [4], nthreads=2)
    assert found.bottleneck == "B"
    assert "41% of the work of 2 threads that are busy 98%" in found.summary
    assert "-nthreads" in found.summary


def test_a_pool_that_is_full_names_its_largest_stage():
    pool = [stage("Source", 0.5), stage("A", 0.9, 2), stage("Sink", 0.55)]
    found = explained(pool, [2], cores=2, benchmark="synthetic_tbb_farm", nthreads=2)
    assert (found.bottleneck, "no core is free" in found.summary) == ("A", True)


@pytest.mark.parametrize("name", ["Source", "Sink"])
def test_an_end_of_the_pipeline_cannot_be_replicated(name):
    stages = farm(stage("A", 0.5, 4, 2), **{f"{name.lower()}_s": 0.99})
    found = explained(stages, [1, 1, 4], nthreads=4)
    assert (found.bottleneck, found.serial_part) == (name, name)
    assert "one call at a time" in found.summary
    assert "-nthreads" not in found.summary
    assert found.serial_share == pytest.approx(0.99 / 1.5)


def test_a_source_that_reads_a_file_is_told_to_preload_it():
    stages = farm(stage("Compress", 0.5, 4, 2), source_s=0.99)
    found = explained(stages, [1, 1, 4], benchmark="bzip2_threads_farm", input="/data/big")
    assert found.summary.endswith("try -in-memory.")


def test_one_thread_is_told_of_a_farm():
    stages = [stage("Source", 0.01), stage("A", 0.98), stage("Sink", 0.01)]
    found = explained(stages, [1], benchmark="synthetic_sequential")
    assert "try -bench synthetic_threads_farm -nthreads 8" in found.summary


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({}, "-queue 64"),
        ({"queue": 64}, "try -batch-size 16"),
        ({"wait": "spin", "threads_seen": 9}, "-wait block"),
    ],
)
def test_idle_threads_with_input_waiting_are_the_runtimes_doing(columns, flag):
    found = explained(farm(stage("A", 0.04, 2, 2)), [1, 1, 2], **columns)
    assert (found.bottleneck, flag in found.summary) == ("runtime", True)


def test_workers_that_wait_for_cores():
    found = explained(farm(stage("A", 7.9, 8, 2, own_s=1.96)), [1, 1, 8], cores=2, nthreads=8)
    assert found.bottleneck == "cpu"
    assert found.stages[1].no_core_ms == pytest.approx(5.94)
    assert found.bound(8) == pytest.approx(8000 / 1.98)


def test_workers_that_sleep_need_no_cores():
    found = explained(farm(stage("A", 7.9, 8, 2, cpu_s=0.1)), [1, 1, 8], cores=2, nthreads=8)
    assert (found.bottleneck, "-nthreads 16" in found.summary) == ("A", True)


def test_other_programs_take_the_cores():
    stages = farm(stage("A", 1.96, 2, 2, own_s=0.98))
    found = explained(stages, [1, 1, 2], cores=2, others=1.0)
    assert (found.bottleneck, "other programs use 1.0" in found.summary) == ("cpu", True)


@pytest.mark.parametrize(
    ("time_s", "waited", "columns", "bottleneck"),
    [
        (0.8, 0.9, {"frequency": 1000.0}, "arrivals"),
        (0.99, 0.9, {"frequency": 1000.0}, "A"),
        (0.99, 0.01, BEHIND, "A"),
        (0.05, 0.01, BEHIND, "runtime"),
        # A stall made the rate fail for a moment.
        (0.2, 0.9, BEHIND | {"frequency": 1000.0}, "arrivals"),
        # The peaks of a wave are too high, and the source waits in its troughs.
        (0.45, 0.6, {"warnings": "rate_not_sustained", "freq_pattern": "wave,1,1,5000"}, "A"),
    ],
)
def test_with_a_rate(time_s, waited, columns, bottleneck):
    stages = farm(stage("A", time_s, group=2))
    assert explained(stages, [1, 1, 1], waited=waited, **columns).bottleneck == bottleneck


def test_a_response_time_that_is_mostly_fill_is_told_of_auto():
    stages = farm(stage("A", 0.1, group=2))
    found = explained(stages, [1, 1, 1], waited=0.9, fill_ms=9.0, response_mean_ms=9.12)
    assert found.summary.endswith("try -batch-size auto.")


def test_one_worker_with_most_keys():
    skewed = stage("Window", 1.2, 4, 2, partitioned=True, busiest_s=0.97)
    found = explained(farm(skewed), [1, 1, 4], benchmark="ysb_threads_key-farm", nthreads=4)
    assert (found.bottleneck, "one of its 4 workers is busy 97%" in found.summary) == (
        "Window",
        True,
    )


@pytest.mark.parametrize(
    ("ingress_s", "lock_s", "bottleneck", "serial_part"),
    [(0.6, 0.1, "Source", "Source and Ingress"), (0.1, 0.95, "runtime", "Lock")],
)
def test_the_parts_of_an_engine(ingress_s, lock_s, bottleneck, serial_part):
    stages = [stage("Source", 0.35), stage("Ingress", ingress_s, kind="ingress")]
    stages += [stage("Window", 2, 8), stage("Lock", lock_s, kind="engine")]
    found = explained(stages, [8], benchmark="ysb_epochs", nthreads=8)
    assert (found.bottleneck, found.serial_part) == (bottleneck, serial_part)
    assert found.bound(64) == pytest.approx(1000 / 0.95)


def test_the_bound_is_the_lesser_of_two_limits():
    stages = farm(stage("A", 0.04, group=2, serial=True), stage("B", 0.94, group=3))
    found = explained(stages, [1, 1, 1, 1])
    assert found.serial_share == pytest.approx(0.04)
    assert [found.bound(each) for each in (1, 8, 25, 64)] == pytest.approx([1e3, 8e3, 25e3, 25e3])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"batches": 9}, "9 of the 16 batches"),
        ({"batches": 15}, "15 of the 16 batches"),
        ({"elapsed_s": 0.004}, "4 of the 20 ms"),
    ],
)
def test_a_short_run_gets_no_guess(columns, cause):
    found = explained(farm(stage("A", 0.003, 8, 2)), [1, 1, 8], **columns)
    assert cause in found.summary
    assert (found.bottleneck, found.serial_share, found.bound(8)) == (None, None, None)
    assert found.to_json()["bounds"] == []


def test_without_the_kernels_figures_the_time_without_a_core_is_empty():
    unknown = stage("A", 0.99, group=2, own_s=None)
    found = explained(farm(unknown), [1, 1, 1])
    assert (found.bottleneck, found.stages[1].no_core_ms) == ("A", None)


def differences(*runs):
    return find_differences(configurations_of(runs)[0])


def test_a_difference_in_the_hand_offs():
    slow = explained(farm(stage("A", 0.04, group=2)), [1, 1, 1])
    pool = [stage("Source", 0.02), stage("A", 0.8), stage("Sink", 0.02)]
    counts = {"items": 20_000, "batches": 20_000, "throughput": 20_000.0}
    fast = explained(pool, [1], benchmark="synthetic_tbb_farm", **counts)
    ((run_id, found),) = differences(slow, fast).items()
    assert (run_id, found.against) == ("synthetic_threads_farm", "synthetic_tbb_farm")
    assert (found.ratio, found.metric) == (pytest.approx(20), "throughput")
    assert "All of the difference is in the time outside calls" in found.summary


def test_a_difference_in_a_stages_workers():
    one = explained(farm(stage("A", 0.99, group=2)), [1, 1, 1])
    counts = {"items": 2000, "batches": 2000, "throughput": 2000.0, "nthreads": 2, "run_id": "two"}
    two = explained(farm(stage("A", 1.98, 2, 2)), [1, 1, 2], **counts)
    (found,) = differences(one, two).values()
    assert (found.part, found.share) == ("A", pytest.approx(0.99))
    assert "costs 0.990 against 0.990 ms an item, and has 1 against 2 workers" in found.summary


def test_runs_that_keep_up_differ_in_their_response_times():
    stages = farm(stage("A", 0.2, group=2))
    single = explained(stages, [1, 1, 1], waited=0.9, frequency=1000.0)
    batched = explained(stages, [1, 1, 1], waited=0.9, fill_ms=4.0, batch_size=9, run_id="nine")
    found = differences(single, batched)["nine"]
    assert (found.metric, found.part, found.share) == ("response_mean_ms", "the batch fill", 1)


def test_alike_runs_and_other_applications_get_no_cause():
    stages = farm(stage("A", 0.99, group=2))
    runs = [explained(stages, [1, 1, 1], benchmark=f"{x}_farm") for x in ("lane_tbb", "lane_omp")]
    (found,) = differences(*runs, explained(stages, [1, 1, 1])).values()
    assert (found.part, "within 5%" in found.summary) == (None, True)


def test_a_parallel_operator_beside_a_serial_source_is_not_called_serial():
    pool = [stage("Source", 0.82), stage("A", 1.14, 2), stage("Sink", 0.001)]
    found = explained(pool, [2], nthreads=2)
    assert (found.bottleneck, "one call at a time" in found.summary) == ("A", False)
    assert "the serial Source, at 82%" in found.summary


def test_several_sources_that_fall_behind_do_not_keep_up():
    behind = {"warnings": "rate_not_sustained", "sources": "calm; bursty"}
    found = explained(farm(stage("A", 0.5, group=2)), [1, 1, 1], waited=0.5, **behind)
    assert found.bottleneck == "A"


def test_replicas_without_keys_are_never_told_of_keys():
    stages = [stage("Source", 0.01), stage("Prepare", 0.92, 8, busiest_s=0.92), stage("Sink", 0.01)]
    assert explained(stages, [8], waited=0.1, frequency=1000.0).bottleneck == "arrivals"


def test_a_busy_run_that_keeps_up_is_compared_by_its_response_time():
    rate = {"waited": 0.9, "frequency": 1000.0}
    one = explained(farm(stage("A", 0.92, group=2, item_wait_ms=5.0)), [1, 1, 1], **rate)
    two = explained(farm(stage("A", 0.92, 2, 2)), [1, 1, 2], nthreads=2, run_id="two", **rate)
    (found,) = differences(one, two).values()
    assert (found.against, found.part) == ("two", "the wait before A")


def test_the_parts_of_a_divided_batch_wait_as_one_batch():
    keyed = stage("A", 0.9, 8, 2, partitioned=True, waits=8000, wait_s=16.0)
    found = explained(farm(keyed), [1, 1, 8]).stages[1]
    assert (found.wait_ms, found.waiting) == (2, 2)


@pytest.mark.parametrize(("rank_s", "bottleneck"), [(1.48, "Rank"), (1.0, "cpu")])
def test_a_stage_that_fits_on_full_cores_and_does_most_of_the_work(rank_s, bottleneck):
    stages = farm(stage("A", 1.96 - rank_s, 2, 2), stage("Rank", 2, 2, 3, own_s=rank_s))
    assert explained(stages, [1, 1, 2, 2], cores=2, nthreads=2).bottleneck == bottleneck


def test_calls_that_wait_for_a_core_are_not_the_runtimes_doing():
    stages = [stage("Source", 0.01), stage("A", 0.95, own_s=0.3), stage("Sink", 0.01)]
    found = explained(stages, [1], cores=2, benchmark="synthetic_sequential")
    assert (found.bottleneck, "spend 65% of the time waiting" in found.summary) == ("cpu", True)


def test_calls_that_lose_their_cores_to_the_runs_own_hand_offs_are_the_runtimes_doing():
    stages = farm(stage("A", 1.06, 2, 2, own_s=0.89))
    found = explained(stages, [1, 1, 2], cores=2, nthreads=2, cpu_percent=190.0)
    assert found.bottleneck == "runtime"
