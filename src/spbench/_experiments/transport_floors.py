"""The least latency that a run of another program can have, with each transport."""

import sys
from collections.abc import Mapping

from spbench._catalog.built_in import built_in
from spbench._catalog.registry import build
from spbench._catalog.selection import select
from spbench._experiments.doctor import Finding
from spbench._experiments.sweep import measure
from spbench._model.observer import Observer
from spbench._toolchain.libraries import why_unavailable
from spbench._util.errors import UsageError

# This command connects to the harness, and then becomes `cat` on that connection.
CAT_OVER_TCP = (
    sys.executable,
    "-Sc",
    "import os, socket; s = socket.create_connection(('{ip}', {port})); "
    "s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1); "
    "os.dup2(s.fileno(), 0); os.dup2(s.fileno(), 1); os.execvp('cat', ['cat'])",
)


def _floor(transport: str, way: str, options: Mapping[str, object], observer: Observer) -> Finding:
    roles, check = built_in().roles, f"{transport}_floor"
    (benchmark,) = select([f"{roles.lines_app}_{roles.program_ppi}_{transport}"])
    if reason := why_unavailable(benchmark):
        return Finding(check, "unknown", None, f"Not measured: {reason}")
    build([benchmark], observer)
    observer.begin(f"Measuring the {transport} transport")
    row = measure({"bench": benchmark.name, **options}).row
    observer.end("done")
    if row["status"] != "ok":
        return Finding(check, "warning", None, f"Not measured: {row['error']}")
    median_us, tail_us = (1000 * row[f"response_{name}_ms"] for name in ("p50", "p99"))
    detail = (
        f"A line came back {way} after {median_us:,.0f} us at the median, and {tail_us:,.0f} us at "
        f"p99, at {options['frequency']:,} lines/s."
    )
    return Finding(check, "ok", median_us, detail)


def examine_transports(kafka: Mapping[str, str], observer: Observer) -> list[Finding]:
    """`kafka` has the flags that name the brokers. Without them, no broker is contacted."""
    if kafka and "brokers" not in kafka:
        raise UsageError("-kafka-config needs -brokers.")
    local = {"frequency": 10_000, "duration": 0.3, "warmup": 0.05}
    remote = {"frequency": 1000, "duration": 3, "warmup": 1, **kafka}
    return [
        _floor("pipe", "through cat", local | {"program": ("cat",)}, observer),
        _floor("tcp", "through cat on loopback", local | {"program": CAT_OVER_TCP}, observer),
        _floor("kafka", "from one topic", remote, observer)
        if kafka
        else Finding("kafka_floor", "unknown", None, "Not measured: give -brokers."),
    ]
