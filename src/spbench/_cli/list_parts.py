"""The lists of applications and of operators."""

from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._model import flags


@parsed_command("list-apps", [flags.APP, flags.PPI, flags.JSON])
def list_apps(json: bool = False, **selection: Sequence[str]) -> int:
    """List the applications."""
    from spbench._catalog.selection import select
    from spbench._planning.skipping import fault_notices
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json, print_table

    apps = {each.app: each.application for each in select(**selection)}
    for notice in fault_notices(()):
        say(notice)
    if json:
        print_json(
            {
                "app": name,
                "own": bool(each.own),
                "operators": list(each.operators),
                "description": each.description,
            }
            for name, each in apps.items()
        )
    else:
        lines = [[name, " ".join(each.operators), each.description] for name, each in apps.items()]
        print_table(["application", "operators", "what it does"], lines, range(3), wrap=2)
    return 0


@parsed_command("list-op", [*flags.SELECTION, flags.JSON])
def list_op(json: bool = False, **selection: Sequence[str]) -> int:
    """List the operators of benchmarks, and where each is defined."""
    from spbench._catalog.authoring.operator_copies import operator_location
    from spbench._catalog.selection import select
    from spbench._ui.tables import print_json, print_table

    owners = {x.name if x.operator_copy else x.app: x for x in select(**selection)}
    found = [
        (owner, name, *operator_location(benchmark, name))
        for owner, benchmark in owners.items()
        for name in benchmark.application.operators
    ]
    if json:
        print_json(
            {"of": of, "operator": name, "path": str(path), "line": line}
            for of, name, path, line in found
        )
    else:
        lines = [[owner, name, f"{path}:{line}"] for owner, name, path, line in found]
        print_table(["of", "operator", "defined at"], lines, range(3))
    return 0
