"""Made-up machines for `install`: an empty PATH, with stand-ins for the programs that it calls."""

import os
from pathlib import Path

_OF_THIS_MACHINE = ("CXX", "MAMBA_EXE", "CONDA_EXE", "CMAKE_PREFIX_PATH", "CPATH")


def add_program(name, body):
    file = Path("bin", name).absolute()
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)
    return file


def fake_system(manager, does=""):
    """The manager logs its arguments. `sudo` just runs its own."""
    Path("bin").mkdir()
    add_program("sudo", '[ "$1" = -n ] || exec "$@"')
    if manager:
        add_program(manager, f'echo "$*" >>"{Path.cwd()}/calls"\n{does}')
    kept = {key: value for key, value in os.environ.items() if key not in _OF_THIS_MACHINE}
    return kept | {"PATH": str(Path("bin").absolute()), "SPBENCH_CACHE": str(Path.cwd() / "cache")}
