"""The headings under which a long help lists the flags of `exec`."""

from collections.abc import Sequence

from spbench._model.flags import Flag

_MOST_IN_ONE_LIST = 20
_SECTIONS = {
    "What to run": "benchmark app ppi input param decompress user-arg source",
    "How long to run": "items duration warmup repeat redo-disturbed timeout",
    "Arrivals": "frequency freq-pattern rate-column arrival seed",
    "Batches": "batch-size batch-interval batch-pattern",
    "Threads": "nthreads workers queue wait pin pin-cpus executor",
    "What to measure": "in-memory test-result latency-monitor monitor sample counters profile",
    "Another program": "program match match-window ready startup-timeout idle-timeout transport "
    "listen connect brokers topics kafka-config",
    "What to print and keep": "label results output json quiet print debug",
    "Accepted for SPBench's scripts": "latency throughput resource-usage",
}


def in_sections(flags: Sequence[Flag]) -> dict[str, list[Flag]]:
    """A command's own flags come first, under `Options`. So do all of them, if they are few."""
    rest, sections = {flag.names[0]: flag for flag in flags}, {}
    if len(flags) > _MOST_IN_ONE_LIST:
        for title, names in _SECTIONS.items():
            sections[title] = [rest.pop(name) for name in names.split() if name in rest]
    return {
        title: some for title, some in ({"Options": [*rest.values()]} | sections).items() if some
    }
