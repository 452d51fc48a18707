"""What `spbench.run` tells its caller: when quiet, Python warnings in place of printed lines."""

import warnings

from spbench._ui.run_report import RunReport


class PythonReport(RunReport):
    def __init__(self, quiet: bool, as_json: bool) -> None:
        super().__init__(quiet, as_json)
        self.held_notices: list[str] = []

    def notice(self, message: str) -> None:
        if self.quiet:
            self.held_notices.append(message)
        else:
            super().notice(message)

    def warn(self) -> None:
        """Reports problems. Call this once all runs are stored, since a warning may raise."""
        if not self.quiet:
            self.conclude()
            return
        for message in (*self.held_notices, *self.problems()):
            warnings.warn(message, stacklevel=3)
