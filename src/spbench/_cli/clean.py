from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._model import flags

_CLASSIC = (flags.Flag("logs", None, ""), flags.Flag("outputs", None, ""))


@parsed_command("clean", flags.SELECTION, hidden=_CLASSIC)
def clean(logs: bool = False, outputs: bool = False, **selection: Sequence[str]) -> int:
    """Remove builds. Results and inputs stay.

    With no flag, it removes the whole build for this compiler and CPU.
    """
    from spbench._catalog.selection import select
    from spbench._toolchain import builder
    from spbench._ui.progress import ProgressDisplay, say

    if logs or outputs:
        say("-logs and -outputs remove nothing: results and outputs are yours to delete.")
    targets = sorted({target for each in select(**selection) for target in each.plugins})
    with ProgressDisplay() as display:
        folder = builder.clean(targets if selection else None, display)
    print(f"Removed {', '.join(targets)} from {folder}" if selection else f"Removed {folder}")
    return 0
