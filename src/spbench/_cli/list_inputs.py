from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._model import flags


@parsed_command("list-inputs", [flags.APP, flags.PPI, flags.JSON])
def list_inputs(json: bool = False, **selection: Sequence[str]) -> int:
    """List each application's input classes, and the collections that its parameters can name."""
    from spbench._catalog.registry import registry
    from spbench._catalog.selection import select
    from spbench._inputs.input_class import InputClass
    from spbench._inputs.prepare import is_ready
    from spbench._ui.tables import print_json, print_table

    apps = dict.fromkeys(each.app for each in select(**selection))
    known = registry().applications
    entries = [
        InputClass(each, name, known[each])
        for each in apps
        for name in (*known[each].inputs, *known[each].collections)
    ]
    collections = [entry for entry in entries if entry.name in known[entry.app].collections]
    if json:
        print_json(
            {
                "app": entry.app,
                "input": entry.name,
                "collection": entry in collections,
                "description": entry.description,
                "bytes": entry.size_bytes,
                "ready": is_ready(entry),
                "path": str(entry.path() or "") or None,
                **entry.terms,
            }
            for entry in entries
        )
        return 0
    print_table(
        ["application", "class", "MB", "ready", "what it is"],
        [
            [
                entry.app,
                f"({entry.name})" if entry in collections else entry.name,
                f"{entry.size_bytes / 1e6:,.1f}" if entry.size_bytes else "-",
                "yes" if is_ready(entry) else "no",
                entry.description,
            ]
            for entry in entries
        ],
        text=(0, 1, 3, 4),
        wrap=4,
    )
    if collections:
        print("\nThose in brackets are collections, for -param train, corpus and others.")
    for download in dict.fromkeys(entry.download for entry in entries if entry.download):
        print(f"\n{download.attribution}")
    return 0
