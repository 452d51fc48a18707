"""Filling the private prefix from conda-forge, with micromamba, mamba or conda."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from spbench._toolchain.compiler import find_compiler, forget_compiler
from spbench._toolchain.prefix import prefix_folder, private_prefix, record_prefix
from spbench._util.errors import SpbenchError, UsageError, describe
from spbench._util.files import locked

HOW_TO_GET = (
    "put micromamba, mamba or conda on the PATH (micromamba is a single file, and needs no root)"
)


def conda_program() -> str | None:
    """A shell may have conda only as a function, and then these variables name the program."""
    names = ["micromamba", "mamba", "conda", *map(os.environ.get, ("MAMBA_EXE", "CONDA_EXE"))]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def _runtimes() -> list[str]:
    """The C++ and OpenMP runtimes to install. Runs load them, so they must suit the compiler."""
    release = 0
    with suppress(UsageError):
        release = find_compiler().gcc_release
    # The other choice of this mutex puts LLVM's OpenMP under the name of GCC's.
    return [f"libstdcxx>={release}" if release else "libstdcxx", "_openmp_mutex=*=*_gnu"]


def _with_earlier(packages: Iterable[str]) -> list[str]:
    """Adds the packages of earlier installations, which the solver might else drop or replace."""
    prefix = private_prefix()
    return list(dict.fromkeys([*(prefix.asked_for if prefix else ()), *packages]))


def conda_command(program: str, packages: Iterable[str]) -> list[str]:
    return [
        *(program, "install" if private_prefix() else "create", "--yes"),
        *("--prefix", str(prefix_folder().resolve())),
        *("--override-channels", "--channel", "conda-forge"),
        *_with_earlier(packages),
        *_runtimes(),
    ]


def add_packages(program: str, packages: Iterable[str]) -> bool:
    """Returns whether the packages were installed. After a failure, the prefix is as it was."""
    folder = prefix_folder()
    try:
        with locked(folder.with_suffix(".lock")) as lock:
            wanted = _with_earlier(packages)
            if private_prefix() is None and folder.exists():
                shutil.rmtree(folder)  # The prefix is incomplete, or was moved.
            done = subprocess.run(
                conda_command(program, wanted),
                stdin=subprocess.DEVNULL,
                stdout=2,  # Standard output is kept for data.
                pass_fds=[lock],
                check=False,
            )
            if done.returncode == 0:
                record_prefix(wanted)
    except OSError as error:
        raise SpbenchError(
            f"cannot install into {folder} with {program}: {describe(error)}. "
            "SPBENCH_CACHE chooses another place."
        ) from None
    forget_compiler()
    return done.returncode == 0
