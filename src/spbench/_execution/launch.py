"""A child process that runs one of our queries outside any measurement."""

import json
import os
import subprocess
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

from spbench._catalog.registry import benchmark_of
from spbench._execution.backends.native import CHILD, environment_for
from spbench._model.run_spec import RunSpec
from spbench._util.errors import SpbenchError, UsageError


class Launch(NamedTuple):
    command: list[str]
    environment: dict[str, str]
    descriptor: int  # The job is read from here, since a command line would show a password.

    @classmethod
    def of(cls, role: str, spec: RunSpec, job: Mapping[str, Any]) -> "Launch":
        descriptor = os.memfd_create("job", flags=0)
        os.pwrite(descriptor, json.dumps(job).encode(), 0)
        environment = {**os.environ, **environment_for(benchmark_of(spec), spec.wait)}
        return cls([*CHILD, role, str(descriptor)], environment, descriptor)

    def run(self, stdout: IO[bytes] | int | None) -> subprocess.CompletedProcess[bytes]:
        """Waits for the process, and raises the error that it prints if it fails."""
        try:
            done = subprocess.run(
                self.command,
                env=self.environment,
                pass_fds=[self.descriptor],
                stdout=stdout,
                stderr=subprocess.PIPE,
                check=False,
            )
        finally:
            os.close(self.descriptor)
        if done.returncode:
            said = done.stderr.decode(errors="replace").rpartition("Error: ")[2].strip()
            kind = UsageError if done.returncode == 2 else SpbenchError
            raise kind(said or "the query crashed.")
        return done
