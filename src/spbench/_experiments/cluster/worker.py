"""The functions that a Dask worker runs for a campaign. Each is safe to run twice.

A worker only keeps files and starts agents, so its own state never reaches a measurement.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from spbench._util import paths
from spbench._util.files import replacing
from spbench._util.hardware import cores, host_name
from spbench._version import __version__

# Under `python -m`, the agent's pickles would name their classes' module as __main__.
_AGENT = "from spbench._experiments.cluster.agent import main; main()"
_STAMPS = ".stamps.json"
# Dask's nanny sets these for its own sake, and they would change what a run measures.
_FROM_THE_NANNY = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"),
)
_agents: dict[subprocess.Popen[bytes], str] = {}  # Each agent has the root folder of its campaign.


def describe(campaign: str) -> tuple[str, str, str, tuple[int, ...]]:
    """spbench's version, the host's name, the root folder for the campaign, and the cores.

    The types are built-in ones, so that any other version can read the answer.
    """
    root = paths.cache() / "build" / "campaigns" / campaign / os.fsencode(host_name()).hex()[:200]
    return __version__, host_name(), str(root), tuple(cores())


def stop(root: str) -> None:
    for agent, agent_root in list(_agents.items()):
        if agent_root == root and agent.stdin:
            agent.stdin.close()


def missing_files(root: str, stamps: dict[str, str]) -> list[str]:
    """The files that must be sent. Stale files are removed, since a build takes a whole folder."""
    listing = Path(root, _STAMPS)
    before = json.loads(listing.read_bytes()) if listing.exists() else {}
    kept = {x: stamps[x] for x in stamps if before.get(x) == stamps[x] and Path(root + x).exists()}
    for folder, _, names in os.walk(root, topdown=False):
        for file in (Path(folder, name) for name in names):
            if str(file).removeprefix(root) not in kept:
                file.unlink()
        if not any(Path(folder).iterdir()):
            Path(folder).rmdir()
    save_stamps(root, kept)
    return [name for name in stamps if name not in kept]


def save_stamps(root: str, stamps: dict[str, str]) -> None:
    Path(root).mkdir(parents=True, exist_ok=True)
    with replacing(Path(root, _STAMPS)) as draft:
        draft.write_text(json.dumps(stamps))


def write_chunks(root: str, chunks: list[tuple[str, int, int, bytes]]) -> None:
    """A chunk has a file's name and mode, an offset, and the bytes to write there."""
    for name, mode, offset, data in chunks:
        (file := Path(root + name)).parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode | 0o600)
        with file.open("r+b") as opened:
            opened.seek(offset)
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())  # Otherwise the kernel would write the file during a run.


def run_agent(root: str, environment: dict[str, str], request: bytes) -> tuple[int, bytes]:
    """The agent's exit code and output. The agent ends with this process, however that ends."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _AGENT, root],
        env={key: x for key, x in os.environ.items() if key not in _FROM_THE_NANNY} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as agent:
        _agents[agent] = root
        try:
            assert agent.stdin
            assert agent.stdout
            agent.stdin.write(request)
            agent.stdin.flush()
            output = agent.stdout.read()
            return agent.wait(), output
        finally:
            del _agents[agent]
