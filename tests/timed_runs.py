"""Made-up runs of one second with timed stages, whose answers can be worked out on paper."""

from spbench._analysis.explain.explanation import explain
from spbench._model.columns import RUN_COLUMNS
from spbench._model.stages import Stages, StageTimes


def stage(name, time_s, workers=1, group=0, **more):
    """Its calls always have a core, and its workers share them evenly, unless `more` differs."""
    kind = more.pop("kind", {"Source": "source", "Sink": "sink"}.get(name, "operator"))
    serial = more.pop("serial", kind != "operator")
    own_s = more.pop("own_s", time_s)
    fields = {"partitioned": False, "busiest_s": time_s / workers, "serial_s": time_s * serial}
    fields |= {"cpu_s": own_s, "own_s": own_s, "wait_s": 0.0, "waits": 1000, "follows": False}
    fields |= {"item_wait_ms": 0.0, "item_reorder_ms": 0.0, "item_service_ms": time_s}
    return StageTimes(name, kind, workers, time_s=time_s, thread_group=group, **fields | more)


def explained(stages, threads, cores=8, others=0.0, waited=0.0, fill_ms=0.0, **columns):
    """`threads` has the number of threads in each group. The run has 1,000 batches of one item."""
    name = columns.setdefault("benchmark", "synthetic_threads_farm")
    app, ppi, *pattern = name.split("_", 2)
    row = dict.fromkeys(RUN_COLUMNS) | {"app": app, "ppi": ppi, "pattern": "".join(pattern) or ppi}
    row |= {"run_id": name, "input": "test", "nthreads": 1, "queue": 1, "wait": "block"}
    row |= {"items": 1000, "batches": 1000, "elapsed_s": 1.0, "throughput": 1000.0}
    row |= {"cpu_percent": 100 * sum(each.cpu_s or 0 for each in stages), **columns}
    split_of = "response" if waited else "latency"
    return explain(row, Stages(stages, threads, cores, others, waited, 0.0, split_of, 0.0, fill_ms))


def farm(*operators, source_s=0.01, sink_s=0.01):
    """The source and the sink have the groups 0 and 1."""
    return [stage("Source", source_s), *operators, stage("Sink", sink_s, group=1)]
