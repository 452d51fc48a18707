from collections.abc import Sequence

from spbench._cli.command import parsed_command
from spbench._spec import flags


@parsed_command("clean", flags.SELECTION)
def clean(**selection: Sequence[str]) -> int:
    """Remove builds. Results and inputs stay.

    With no flag, it removes the whole build for this compiler and CPU.
    """
    from spbench._build import builder
    from spbench._spec.selection import select
    from spbench._ui.progress import ProgressDisplay

    targets = sorted({target for each in select(**selection) for target in each.targets})
    with ProgressDisplay() as display:
        folder = builder.clean(targets if selection else None, display)
    print(f"Removed {', '.join(targets)} from {folder}" if selection else f"Removed {folder}")
    return 0
