"""The provenance that is stored with every run: its machine, compiler and libraries."""

import hashlib
import json
import os
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from spbench._model.registry import Plugin
from spbench._toolchain.compiler import find_compiler
from spbench._toolchain.libraries import find_library, library_version
from spbench._toolchain.library_list import known_libraries
from spbench._util import hardware, paths
from spbench._util.git import commit_of
from spbench._version import __version__


def git_commit() -> str | None:
    """The commit of spbench itself, with `-dirty` if the checkout has changes."""
    if paths.CHECKOUT is None:
        record = next(paths.PACKAGE.parent.glob("spbench-*.dist-info/direct_url.json"), None)
        origin: dict[str, dict[str, str]] = json.loads(record.read_bytes()) if record else {}
        return origin.get("vcs_info", {}).get("commit_id")
    return commit_of(paths.CHECKOUT) if (paths.CHECKOUT / ".git").exists() else None


def library_versions(names: Iterable[str]) -> dict[str, str | None]:
    versions = {}
    for name in names:
        library = known_libraries()[name]
        found = find_library(library, find_compiler())
        versions[name] = library_version(library, found) if found else None
    return versions


def own_builds(plugins: Mapping[str, Plugin]) -> dict[str, dict[str, str]]:
    """The files, compiler, extra flags and libraries of each of the user's plug-ins."""
    return {
        target: {key: shlex.join(getattr(own, key)) for key in ("files", "cxx", "flags", "link")}
        for target, plugin in plugins.items()
        if (own := plugin.own)
    }


def describe_machine() -> dict[str, Any]:
    """The part of the provenance that is the same for every run of a command."""
    system, compiler = os.uname(), find_compiler()
    memory_gib = round(hardware.memory_bytes() / 2**30)
    identity: list[object] = [system.machine, hardware.cpu_model(), os.cpu_count(), memory_gib]
    allowed, quota = hardware.allowed_cpus(), hardware.cpu_quota()
    if len(allowed) != os.cpu_count() or quota:  # A share of a machine counts as another machine.
        identity += [allowed, quota]
    return {
        "host": hardware.host_name(),
        "machine_id": hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12],
        "architecture": system.machine,
        "cpu": hardware.cpu_model(),
        "cpu_mhz": hardware.cpu_mhz(),
        "logical_cpus": os.cpu_count(),
        "allowed_cpus": allowed,
        "allowed_cores": hardware.allowed_cores(),
        "caches": hardware.caches(),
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
