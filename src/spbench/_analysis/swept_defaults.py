"""A row leaves out a parameter at its default, but a figure that varies it must name the value."""

from collections.abc import Sequence

from spbench._analysis.configurations import Group
from spbench._analysis.same_work import stored_params
from spbench._analysis.workloads import params_in, params_text


def with_swept_defaults(groups: Sequence[Group]) -> list[Group]:
    """The groups, whose settings also have the default of each parameter that another one sets."""
    swept = {(x.rows[0]["app"], name) for x in groups for name in params_in(x.rows[0])}

    def completed(each: Group) -> Group:
        row = each.rows[0]
        lacking = {name for app, name in swept if app == row["app"]} - params_in(row).keys()
        if not lacking or "params" not in each.settings:
            return each
        stored = next(iter(stored_params(row)), {})
        params = {name: stored[name] for name in lacking & stored.keys()}
        params |= params_in(each.settings)
        return Group(
            each.settings | {"params": params_text(dict(sorted(params.items())))}, each.rows
        )

    return list(map(completed, groups))
