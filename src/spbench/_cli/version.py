from spbench._cli.command import parsed_command
from spbench._spec import flags
from spbench._version import __version__


@parsed_command("version", [flags.JSON])
def version(json: bool = False) -> int:
    """Show spbench's version, commit and results format."""
    from spbench._machine.provenance import git_commit
    from spbench._results.schema import FORMAT
    from spbench._ui.tables import print_json

    commit = git_commit()
    if json:
        print_json([{"version": __version__, "git_commit": commit, "format": FORMAT}])
    else:
        print(f"spbench {__version__} ({f'commit {commit}, ' if commit else ''}format {FORMAT})")
    return 0
