"""Filling the private prefix from conda-forge, with micromamba, mamba or conda."""

import os
import shutil
import subprocess
from collections.abc import Iterable

from spbench._toolchain.compiler import find_compiler, forget_compiler
from spbench._toolchain.prefix import prefix_folder, private_prefix, record_prefix
from spbench._util.errors import SpbenchError, UsageError, describe
from spbench._util.files import locked

HOW_TO_GET = (
    "put micromamba, mamba or conda on the PATH (micromamba is a single file, and needs no root)"
)


def conda_program() -> str | None:
    """A shell that is set up for one may have only a function of its name, and these variables."""
    names = ["micromamba", "mamba", "conda", *map(os.environ.get, ("MAMBA_EXE", "CONDA_EXE"))]
    return next(filter(None, (shutil.which(name) for name in names if name)), None)


def _runtimes() -> list[str]:
    """Runs load the prefix's C++ and OpenMP runtimes, so those must suit the compiler."""
    try:
        release = find_compiler().gcc_release
    except UsageError:
        release = None
    # The other choice of this mutex puts LLVM's OpenMP under the name of GCC's.
    return [f"libstdcxx>={release}" if release else "libstdcxx", "_openmp_mutex=*=*_gnu"]


def _with_earlier(packages: Iterable[str]) -> list[str]:
    """A solver that is not told of them again may drop or replace them."""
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
    """Whether it worked. If not, the prefix keeps what it had."""
    folder = prefix_folder()
    try:
        with locked(folder.with_suffix(".lock")) as lock:
            wanted = _with_earlier(packages)
            if private_prefix() is None and folder.exists():
                shutil.rmtree(folder)  # it was cut short, or moved
            done = subprocess.run(
                conda_command(program, wanted),
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output is kept for data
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
