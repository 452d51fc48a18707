"""How a run's child is started: by itself, through an executor, or once for each MPI rank."""

import json
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spbench._build.compiler import find_compiler
from spbench._build.libraries import find_library
from spbench._registry import registry
from spbench._run.protocol import Job, StreamJob, Ticket
from spbench._spec.run_spec import RunSpec

CHILD = [sys.executable, "-I", "-S", str(Path(__file__).with_name("child.py"))]
_COUNT = "{ranks}"
_LAUNCHER = re.compile(r"(mpirun|mpiexec|orterun|prterun|srun)(\.\w+)?")
# Rank 0 has several threads and mostly sleeps, so it is given no core of its own.
_MPIRUN_FLAGS = ("--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
# These are for the launcher, and give way to the user's own. srun would wait on after a rank's
# death, and mpirun would take two seconds to end the others.
_PROMPT_END = {"SLURM_KILL_BAD_EXIT": "1", "OMPI_MCA_odls_base_sigkill_timeout": "0"}
_OVER_TCP = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp"}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    environment: dict[str, str]
    of_ranks: bool = False  # the command is a launcher, which has processes elsewhere to end


def launch_of(spec: RunSpec, job: Job) -> Launch:
    environment = registry().environment_of(spec.entry, spec.wait)
    if not registry().ppis[spec.entry.driver].on_ranks:
        return Launch([*spec.executor, *CHILD], environment)
    if spec.params["transport"] == "tcp":
        environment |= _OVER_TCP
    ticket = Ticket(
        module=job["module"],
        application=job["application"],
        ppi=job["ppi"],
        environment=environment,
        stream=_for_worker(job["streams"][0]),
    )
    return Launch(
        [*launcher(spec.executor, spec.nthreads + 1), *CHILD, "rank", json.dumps(ticket)],
        {name: os.environ.get(name, value) for name, value in _PROMPT_END.items()},
        of_ranks=True,
    )


def launcher(executor: Sequence[str], ranks: int) -> list[str]:
    """An executor that is a launcher replaces mpirun, and any other goes before it."""
    if any(_COUNT in word for word in executor):
        return [word.replace(_COUNT, str(ranks)) for word in executor]
    if any(_LAUNCHER.fullmatch(Path(word).name) for word in executor):
        return [*executor, "-n", str(ranks)]
    found = find_library(registry().libraries["mpi"], find_compiler())
    return [*executor, str(found.program) if found else "mpirun", *_MPIRUN_FLAGS, "-n", str(ranks)]


def _for_worker(stream: StreamJob) -> StreamJob:
    """It neither reads nor writes, and a pattern's table might not fit on a command line."""
    return {
        **stream,
        "output_path": "",
        "table_path": "",
        "in_memory": False,
        "freq_pattern": None,
        "batch_pattern": None,
    }
