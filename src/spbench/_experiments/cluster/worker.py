"""What a Dask worker does for a campaign. Any of it may be done twice.

It only keeps files and starts agents, so a worker's own state never reaches a measurement.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from spbench._util import paths
from spbench._util.files import replacing
from spbench._util.hardware import host_name, usable_cores
from spbench._version import __version__

_STAMPS = ".stamps.json"
# Dask's nanny sets these for its own sake, and they would change what a run measures.
_FROM_THE_NANNY = (
    *("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"),
    *("MALLOC_TRIM_THRESHOLD_", "PYTHONHASHSEED"),
)
_agents: dict[subprocess.Popen[bytes], str] = {}  # each one's root


def describe(campaign: str) -> tuple[str, str, str, int]:
    """spbench's version, the host's name, its root for that campaign's files, and its cores."""
    root = paths.cache() / "build" / "campaigns" / campaign / os.fsencode(host_name()).hex()[:200]
    return __version__, host_name(), str(root), usable_cores()


def stop(root: str) -> None:
    for agent, its_root in list(_agents.items()):
        if its_root == root and agent.stdin:
            agent.stdin.close()


def lacking(root: str, stamps: dict[str, str]) -> list[str]:
    """Which of those files it needs. It removes all others, since a build takes a whole folder."""
    listing = Path(root, _STAMPS)
    before = json.loads(listing.read_bytes()) if listing.exists() else {}
    kept = {x: stamps[x] for x in stamps if before.get(x) == stamps[x] and Path(root + x).exists()}
    for folder, _, names in os.walk(root, topdown=False):
        for file in (Path(folder, name) for name in names):
            if str(file).removeprefix(root) not in kept:
                file.unlink()
        if not any(Path(folder).iterdir()):
            Path(folder).rmdir()
    note_stamps(root, kept)
    return [name for name in stamps if name not in kept]


def note_stamps(root: str, stamps: dict[str, str]) -> None:
    Path(root).mkdir(parents=True, exist_ok=True)
    with replacing(Path(root, _STAMPS)) as draft:
        draft.write_text(json.dumps(stamps))


def put(root: str, pieces: list[tuple[str, int, int, bytes]]) -> None:
    """Each is a file's name and mode, an offset, and what goes there."""
    for name, mode, offset, data in pieces:
        (file := Path(root + name)).parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode | 0o600)
        with file.open("r+b") as opened:
            opened.seek(offset)
            opened.write(data)
            opened.flush()
            os.fsync(opened.fileno())  # or the kernel would write it during a run


def act(root: str, environment: dict[str, str], request: bytes) -> tuple[int, bytes]:
    """The agent's exit code, and all that it said. It ends with this process, however that ends."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "spbench._experiments.cluster.agent", root],
        env={key: x for key, x in os.environ.items() if key not in _FROM_THE_NANNY} | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as agent:
        _agents[agent] = root
        try:
            if agent.stdin:
                agent.stdin.write(request)
                agent.stdin.flush()
            said = agent.stdout.read() if agent.stdout else b""
            return agent.wait(), said
        finally:
            del _agents[agent]
