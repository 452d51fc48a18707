from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._results.layout import FORMAT
from spbench._util import paths
from spbench._version import __version__

_INCLUDE = flags.Flag("include", None, "Print only the folder of the C++ headers, for -I.")


@parsed_command("version", [_INCLUDE, flags.JSON])
def version(include: bool = False, json: bool = False) -> int:
    """Show spbench's version, commit and results format."""
    from spbench._cli.stored import tell_of
    from spbench._toolchain.provenance import git_commit
    from spbench._ui.tables import print_json

    if include:
        tell_of(paths.INCLUDE, json)
        return 0
    commit = git_commit()
    if json:
        print_json([{"version": __version__, "git_commit": commit, "format": FORMAT}])
    else:
        print(f"spbench {__version__} ({f'commit {commit}, ' if commit else ''}format {FORMAT})")
    return 0
