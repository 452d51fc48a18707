"""What is kept with every run about where, and with what, it was made."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from spbench._model.registry import Plugin
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import find_library, library_version
from spbench._toolchain.library_list import known_libraries
from spbench._util import hardware, paths
from spbench._version import __version__


def git_commit() -> str | None:
    """spbench's own, with `-dirty` if the checkout has changes."""
    if paths.CHECKOUT is None:
        for record in paths.PACKAGE.parent.glob("spbench-*.dist-info/direct_url.json"):
            commit: str | None = (
                json.loads(record.read_bytes()).get("vcs_info", {}).get("commit_id")
            )
            return commit
        return None
    if not (paths.CHECKOUT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        done = subprocess.run(command, cwd=paths.CHECKOUT, capture_output=True, check=False)
    except OSError:
        return None
    return done.stdout.decode().strip() or None


def library_versions(names: Iterable[str]) -> dict[str, str | None]:
    versions = {}
    for name in names:
        library = known_libraries()[name]
        found = find_library(library, find_compiler())
        versions[name] = library_version(library, found) if found else None
    return versions


def own_builds(plugins: Mapping[str, Plugin]) -> dict[str, dict[str, str]]:
    """What the user's plug-ins have in place of the usual compiler, and after its flags."""
    return {
        target: {key: shlex.join(getattr(own, key)) for key in ("files", "cxx", "flags", "link")}
        for target, plugin in plugins.items()
        if (own := plugin.own)
    }


def describe_machine() -> dict[str, Any]:
    """What does not change from one run of a command to the next."""
    system, compiler = os.uname(), find_compiler()
    memory_gib = round(hardware.memory_bytes() / 2**30)
    identity: list[object] = [system.machine, hardware.cpu_model(), os.cpu_count(), memory_gib]
    allowed, quota = hardware.allowed_cpus(), hardware.cpu_quota()
    if len(allowed) != os.cpu_count() or quota:  # a part of a machine is another machine
        identity += [allowed, quota]
    return {
        "host": hardware.host_name(),
        "machine_id": hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12],
        "architecture": system.machine,
        "cpu": hardware.cpu_model(),
        "cpu_mhz": hardware.cpu_mhz(),
        "logical_cpus": os.cpu_count(),
        "allowed_cpus": allowed,
        "cpu_quota": quota,
        "governor": hardware.governor(),
        "turbo": hardware.turbo(),
        "smt": hardware.smt(),
        "memory_gib": memory_gib,
        "kernel": system.release,
        "compiler": compiler.name,
        "flags": shlex.join(compiler.flags),
        "python": sys.version.split()[0],
        "spbench": __version__,
        "git_commit": git_commit(),
    }
