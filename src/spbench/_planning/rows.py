"""The columns of a run's row that are known before the run is made."""

from spbench._catalog.registry import benchmark_of
from spbench._model import params
from spbench._model.columns import Row, setting_cells
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._planning.sources import describe_sources


def changed_params(spec: RunSpec) -> str:
    """The parameters that are not at their defaults, as the `params` column has them."""
    first = spec.parts()[0]
    return params.summarise(benchmark_of(spec).params_for(first.input), first.params)


def setting_columns(spec: RunSpec) -> Row:
    fields = spec._asdict() | {
        "params": changed_params(spec),
        "sources": describe_sources(spec.sources) or None,
    }
    benchmark = benchmark_of(spec)
    is_parallel = (
        "parallel_prepare" in benchmark.adapter.params
        and spec.params.get("parallel_prepare") == "true"
    )
    return setting_cells(fields, SETTINGS) | {
        "own_operators": bool(benchmark.operator_copy) or None,
        "parallel_prepare": is_parallel or None,
    }
