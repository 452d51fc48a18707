from spbench._cli.command import Given, command
from spbench._model import flags
from spbench._planning.options import PACE


@command("pace", [*PACE, flags.QUIET])
def pace(given: Given) -> int:
    """Copy lines from standard input to standard output, each when it is due.

    The input does not loop, and time 0 is its first line.

    \b
      spbench pace -freq-pattern taxi,60,100,5000 -arrival poisson < requests.txt | ./server
    """
    from spbench._execution.pacing import Pace, pace_lines
    from spbench._ui.progress import ProgressDisplay

    with ProgressDisplay(given.pop("quiet", False)) as display:
        schedule = Pace(given, display)
    pace_lines(0, 1, schedule)
    return 0
