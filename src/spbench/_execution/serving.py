"""The processes of `records` and `serve`, which run one of our queries outside any measurement."""

import os
from collections.abc import Mapping
from typing import Any

from spbench._catalog.registry import benchmark_of, build, registry
from spbench._catalog.selection import one_application, one_benchmark
from spbench._execution.backends.native import CHILD
from spbench._execution.job import make_job, resolve_input, with_plain_form
from spbench._execution.launch import Launch
from spbench._execution.program_job import program_job
from spbench._model.flags import Options
from spbench._model.observer import Observer
from spbench._model.run_spec import RunSpec
from spbench._planning.planner import make_plan
from spbench._planning.serving_options import OF_THE_ENGINE
from spbench._util.errors import UsageError

_NO_TRACE_MS = 1e9
_FOR_EVER_S = 1e9


def _one_run(options: Options) -> RunSpec:
    first, *others = make_plan(options | {"monitor": _NO_TRACE_MS}).configurations
    if others:
        raise UsageError("that names several runs. Give one input and one number of threads.")
    return first


def _launch(role: str, spec: RunSpec, more: Mapping[str, Any], observer: Observer) -> Launch:
    benchmark = benchmark_of(spec)
    source = with_plain_form(spec, resolve_input(spec, observer), observer)
    for warning in source.events.warnings if source.events else ():
        observer.notice(f"Warning: {warning.message}")
    job = make_job(spec, benchmark, build([benchmark], observer), [source])
    return Launch.of(role, spec, {**job, **more})


def _check_is_query(flag: str, app: str) -> None:
    if not registry().applications[app].query:
        queries = ", ".join(name for name, x in registry().applications.items() if x.query)
        raise UsageError(f"{flag}: {app} is no query, and so has no records. These are: {queries}.")


def records_launch(app: str, options: Options, observer: Observer) -> Launch:
    _check_is_query("-app", app := one_application(app))
    given = {key: value for key, value in options.items() if key != "header"}
    batch = registry().applications[app].auto_batch_cap
    spec = _one_run(
        given | {"benchmark": (registry().reference_of(app).name,), "batch_size": batch}
    )
    return _launch("records", spec, {"header": options.get("header", False)}, observer)


def _with_environment(options: Options) -> Options:
    """The flags for the other end, completed from the variables that `exec` sets."""
    found = {key: x for key, x in options.items() if key not in (*OF_THE_ENGINE, "batch_size")}
    get = os.environ.get
    if not found.keys() & {"transport", "listen", "connect", "brokers"}:
        found["transport"] = get("SPBENCH_TRANSPORT", "pipe")
    usual: dict[str, str | None] = {}
    if found.get("transport") == "tcp" and "listen" not in found:
        usual = {"connect": get("SPBENCH_ADDRESS")}
    elif found.get("transport") == "kafka" or "brokers" in found:
        names = [get(f"SPBENCH_{each}_TOPIC", "") for each in ("INPUT", "OUTPUT")]
        usual = {"brokers": get("SPBENCH_BROKERS"), "topics": ",".join(names) * all(names)}
        if not (usual["topics"] or "topics" in found):
            raise UsageError("serve needs -topics IN,OUT for kafka.")
    if "connect" in found and "listen" in found:
        raise UsageError("serve has one connection. Give -connect or -listen.")
    return {key: value for key, value in usual.items() if value} | found


def serve_launch(name: str, options: Options, observer: Observer) -> Launch:
    benchmark = one_benchmark(name)
    _check_is_query("-bench", benchmark.app)
    if benchmark.adapter.runs_a_program:
        raise UsageError(f"-bench {name}: that is a program itself.")
    # A batch is closed as soon as no more records have come, so its size is only a limit.
    engine = {key: options[key] for key in (*OF_THE_ENGINE, "batch_size") if key in options}
    usual = {"benchmark": (benchmark.name,), "batch_size": benchmark.application.auto_batch_cap}
    spec = _one_run(usual | engine)

    wanted = _with_environment(options) | {"app": (benchmark.app,)}
    is_pipe = wanted.get("transport") == "pipe"
    # The other end is planned as an engine that runs already. A pipe has none, but needs a command.
    other = _one_run(wanted | ({"program": (CHILD[0],)} if is_pipe else {}))._replace(program=())
    wire = benchmark_of(other)
    plugin = build([wire], observer)[list(wire.plugins)[1]]
    program = program_job(other, wire, str(plugin), is_served=True)
    if other.listen:
        program["startup_s"] = _FOR_EVER_S
    program["reads_from_start"] = os.environ.get("SPBENCH_FRESH_TOPICS") == "1"
    return _launch("serve", spec, {"program": program}, observer)
