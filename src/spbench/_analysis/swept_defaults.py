"""A row leaves out a parameter at its default, but a figure that varies it must name the value."""

from collections.abc import Sequence

from spbench._analysis.configurations import Group
from spbench._analysis.same_work import stored_params
from spbench._analysis.workloads import params_in, params_text
from spbench._model.columns import Row


class StoredDefaults:
    """Reads the parameters of each run once. A default may be edited between two runs."""

    def __init__(self) -> None:
        self._by_folder: dict[str | None, Row] = {}

    def of(self, row: Row) -> Row:
        """All parameters of the run's first source. A run whose folder is gone has none."""
        if row["run_dir"] not in self._by_folder:
            self._by_folder[row["run_dir"]] = next(iter(stored_params(row)), {})
        return self._by_folder[row["run_dir"]]


def with_swept_defaults(groups: Sequence[Group]) -> list[Group]:
    """The groups, whose settings also have the default of each parameter that another one sets."""
    swept = {(x.rows[0]["app"], name) for x in groups for name in params_in(x.rows[0])}
    defaults = StoredDefaults()

    def completed(each: Group) -> Group:
        row = each.rows[0]
        lacking = {name for app, name in swept if app == row["app"]} - params_in(row).keys()
        if not lacking or "params" not in each.settings:
            return each
        params = {name: x for name, x in defaults.of(row).items() if name in lacking}
        params |= params_in(each.settings)
        return Group(
            each.settings | {"params": params_text(dict(sorted(params.items())))}, each.rows
        )

    return list(map(completed, groups))
