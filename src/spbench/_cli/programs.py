"""The commands with which spbench is itself the other program."""

import os
from typing import TYPE_CHECKING, Any, NoReturn

from spbench._cli.command import parsed_command
from spbench._planning.serving_options import RECORDS, RECORDS_APP, SERVE, SERVED

if TYPE_CHECKING:
    from spbench._execution.launch import Launch


def _become(launch: "Launch") -> NoReturn:
    """This process is replaced, so that a measurement of it has none of Python's packages in it."""
    os.execve(launch.command[0], launch.command, launch.environment)


@parsed_command("records", RECORDS, required=[RECORDS_APP])
def records(app: str, **options: Any) -> int:
    """Print the records that a program is sent for one of the queries, as CSV lines.

    \b
      spbench records -app ysb -items 5 -header
    """
    from spbench._execution.serving import records_launch
    from spbench._ui.progress import ProgressDisplay

    with ProgressDisplay() as display:
        launch = records_launch(app, options, display)
    _become(launch)


@parsed_command("serve", SERVE, required=[SERVED])
def serve(benchmark: str, **options: Any) -> int:
    """Run a query as a program, which reads records as lines and writes results as lines.

    It prints "Ready." on standard error when it starts to read.

    \b
      spbench records -app ysb | spbench serve -bench ysb_sequential
      spbench exec -app ysb -program 'spbench serve -bench ysb_epochs' -ready Ready -transport tcp
    """
    from spbench._execution.serving import serve_launch
    from spbench._ui.progress import ProgressDisplay

    with ProgressDisplay() as display:
        launch = serve_launch(benchmark, options, display)
    _become(launch)
