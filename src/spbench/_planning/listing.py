"""The benchmarks and their parameters, as `list` and `spbench.benchmarks` give them."""

from collections.abc import Collection

from spbench._model.columns import SWITCH, TEXT, Row
from spbench._model.params import defaults
from spbench._model.registry import Benchmark, Plugin
from spbench._planning.windows import why_unfit
from spbench._toolchain.libraries import unavailable

BENCHMARK_COLUMNS = {
    **dict.fromkeys(("benchmark", "app", "ppi", "pattern"), TEXT),
    **{"available": SWITCH, "reason": TEXT},
}
PARAM_COLUMNS = dict.fromkeys(("of", "param", "type", "default", "help"), TEXT)


def benchmark_rows(chosen: Collection[Benchmark]) -> list[Row]:
    missing = unavailable(chosen)
    reasons = {each: why_unfit(each) or missing.get(each) for each in chosen}
    return [
        dict(zip(BENCHMARK_COLUMNS, (x.name, x.app, x.ppi, x.pattern, not why, why), strict=True))
        for x, why in reasons.items()
    ]


def param_rows(chosen: Collection[Benchmark]) -> list[Row]:
    owners: dict[str, Plugin] = {each.app: each.application for each in chosen}
    owners |= {each.adapter_name.removeprefix("own."): each.adapter for each in chosen}
    return [
        {
            "of": owner,
            "param": name,
            "type": each.type,
            "default": defaults(plugin.params).get(name),
            "help": each.help,
        }
        for owner, plugin in owners.items()
        for name, each in plugin.params.items()
    ]
