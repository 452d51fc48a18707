"""The backend that makes a run on MPI ranks, with a child process for each rank."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from spbench._execution.backends.backend import Backend, Outcome, RunRequest
from spbench._execution.backends.native import CHILD, environment_for
from spbench._execution.backends.process import run_child
from spbench._execution.backends.protocol import Rank, RankJob
from spbench._model.warnings import OVERSUBSCRIBED
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import Found, find_library
from spbench._toolchain.library_list import known_libraries
from spbench._util.errors import UsageError

_COUNT = "{ranks}"
_LAUNCHER = re.compile(r"(mpirun|mpiexec|orterun|prterun|srun)(\.\w+)?")
# Rank 0 has several threads and mostly sleeps, so it is given no core of its own.
_MPIRUN_FLAGS = ("--allow-run-as-root", "--oversubscribe", "--bind-to", "none")
# Without these variables, srun would go on waiting after a rank's death, and mpirun would take two
# seconds to end the other ranks. The user's own values come first.
_PROMPT_END = {"SLURM_KILL_BAD_EXIT": "1", "OMPI_MCA_odls_base_sigkill_timeout": "0"}
_OVER_TCP = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp"}
# A launcher needs this long to end its ranks on other hosts, and to remove their shared memory.
_LAUNCHER_GRACE_S = 2.0
# A worker neither reads nor writes, and a pattern's table might not fit on its command line.
_NOT_FOR_WORKERS = {"output_path": "", "table_path": "", "in_memory": False}
_PATTERNS = ("freq_pattern", "batch_pattern")

_BOXED = re.compile(r"^-{70,}\n(.*?)\n-{70,}$", re.DOTALL | re.MULTILINE)
_SIGNALLED = re.compile(r"rank (\d+) .*?on node (\S+) exited on signal \d+ \((.*?)\)")
_AFTERMATH = re.compile(r"Primary job +terminated normally")


class MpiBackend(Backend):
    def run(self, request: RunRequest) -> Outcome:
        spec, job = request.spec, request.job
        over_tcp = _OVER_TCP if spec.params["transport"] == "tcp" else {}
        if over_tcp and not _is_open_mpi(_find_mpi()):
            raise UsageError(
                "-param transport=tcp needs Open MPI, and this machine has another MPI."
            )
        rank_job = RankJob(
            module=job["module"],
            application=job["application"],
            ppi=job["ppi"],
            environment=environment_for(request.benchmark, request.spec.wait) | over_tcp,
            stream=job["streams"][0] | _NOT_FOR_WORKERS | dict.fromkeys(_PATTERNS),
        )
        outcome = run_child(
            request,
            [*launcher(spec.executor, spec.nthreads + 1), *CHILD, "rank", json.dumps(rank_job)],
            {name: os.environ.get(name, value) for name, value in _PROMPT_END.items()},
            _LAUNCHER_GRACE_S,
        )
        add_up(outcome)
        if outcome.exit_code > 0:
            outcome.diagnosis = _launcher_complaint(outcome.log.decode(errors="replace"))
        return outcome


def launcher(executor: Sequence[str], ranks: int) -> list[str]:
    """An executor that is a launcher replaces mpirun, and any other goes before it."""
    if any(_COUNT in word for word in executor):
        return [word.replace(_COUNT, str(ranks)) for word in executor]
    if any(_LAUNCHER.fullmatch(Path(word).name) for word in executor):
        return [*executor, "-n", str(ranks)]
    found = _find_mpi()
    flags = _MPIRUN_FLAGS if _is_open_mpi(found) else ()
    return [*executor, str(found.program) if found else "mpirun", *flags, "-n", str(ranks)]


def _find_mpi() -> Found | None:
    return find_library(known_libraries()["mpi"], find_compiler())


def _is_open_mpi(found: Found | None) -> bool:
    """MPICH and Intel MPI refuse Open MPI's flags, and pass over its variables."""
    return not found or "OMPI_MAJOR_VERSION" in (found.include_dir / "mpi.h").read_text("latin-1")


def add_up(outcome: Outcome) -> None:
    """Replaces each figure that rank 0 measured by the total of all ranks, or else empties it."""
    ranks = outcome.summary["ranks"] if outcome.summary else []
    cpus = {(rank["host"], cpu) for rank in ranks for cpu in rank["allowed_cpus"]}
    outcome.cores_by_host = Counter(host for host, _ in cpus)
    one_host = len(outcome.cores_by_host) == 1
    for row in outcome.trace:  # The workers say what they used only at the end.
        row["cpu_percent"] = row["rss_mb"] = None
        row["power_w"] = row["power_w"] if one_host else None
    if (summary := outcome.summary) is None:
        return
    peaks = [rank["peak_rss_mb"] for rank in ranks]
    summary["peak_rss_mb"] = sum(filter(None, peaks)) if all(peaks) else None
    summary["cpu_s"] = sum(rank["cpu_s"] for rank in ranks)
    summary["threads_seen"] = sum(rank["threads_seen"] for rank in ranks)
    summary["energy_j"] = summary["energy_j"] if one_host else None
    summary["warnings"] += _oversubscribed_hosts(ranks, outcome.cores_by_host)
    outcome.machine["ranks"] = ranks


def _oversubscribed_hosts(ranks: Sequence[Rank], cores: Counter[str]) -> Iterator[tuple[str, str]]:
    """A warning for each host with more threads than cores, where the totals would hide that."""
    if sum(rank["threads_seen"] for rank in ranks) > cores.total():
        return
    for host, count in cores.items():
        if (threads := sum(x["threads_seen"] for x in ranks if x["host"] == host)) > count:
            yield OVERSUBSCRIBED(where=f" on {host}", threads=threads, cores=count)


def _launcher_complaint(log: str) -> str | None:
    """Open MPI's reason for ending a run. It prints that in a box, whose last line says nothing."""
    boxes = [" ".join(box.split()) for box in _BOXED.findall(log)]
    if died := next(filter(None, map(_SIGNALLED.search, boxes)), None):
        return f"rank {died[1]}, on {died[2]}, was ended by a signal ({died[3]})"
    if not (causes := [box for box in boxes if not _AFTERMATH.match(box)]):
        return None
    own = re.findall(r"^\w*Error: .*", log, re.MULTILINE)  # A rank could not load the build.
    return f"the launcher ended the run: {(own or causes)[0][:300]}"
