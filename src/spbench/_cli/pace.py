from spbench._cli.command import Given, command
from spbench._model import flags
from spbench._planning.options import PACE


@command("pace", [*PACE, flags.QUIET])
def pace(given: Given) -> int:
    """Copy lines from standard input to standard output, each when it is due.

    The input does not loop, and time 0 is its first line. If the rate was not held, it says so on
    standard error at the end.

    \b
      spbench pace -freq-pattern taxi,60,100,5000 -arrival poisson < requests.txt | ./server
    """
    from spbench._execution.pacing import OF_LINES, Pace, pace_lines
    from spbench._ui.progress import ProgressDisplay, say

    with ProgressDisplay(given.pop("quiet", False)) as display:
        schedule = Pace(given, display)
    try:
        pace_lines(0, 1, schedule)
    finally:  # An endless input ends with Ctrl-C.
        if complaint := schedule.complaint(OF_LINES):
            say(f"Warning: {complaint}")
    return 0
