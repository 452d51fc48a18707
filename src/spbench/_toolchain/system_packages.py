"""The system's package manager, and whether this user may run it."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable

MANAGERS = {
    "apt": ["apt-get", "install", "-y", "-qq", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "pacman": ["pacman", "-S", "--needed", "--noconfirm"],
    "zypper": ["zypper", "--non-interactive", "install"],
}


def system_manager() -> str:
    """The name of this system's package manager, or "" if it has none that spbench knows."""
    return next((name for name, words in MANAGERS.items() if shutil.which(words[0])), "")


def may_be_root() -> bool:
    """Many machines allow sudo to few users, so this asks sudo, without running a command."""
    if os.geteuid() == 0:
        return True
    if not shutil.which("sudo"):
        return False
    asked = subprocess.run(
        ["sudo", "-n", "-v"],
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return asked.returncode == 0 or any(x in asked.stderr for x in (b"password", b"authentication"))


def install_command(packages: Iterable[str]) -> list[str]:
    """The command that root would run."""
    return [*MANAGERS[system_manager()], *dict.fromkeys(packages)]


def as_root(command: list[str]) -> list[str]:
    """sudo drops the environment, so the variable that keeps apt from asking is in the command."""
    no_questions = ["env", "DEBIAN_FRONTEND=noninteractive"] * (command[0] == "apt-get")
    return command if os.geteuid() == 0 else ["sudo", *no_questions, *command]


def _succeeds(command: list[str]) -> bool:
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    standard_error = 2  # Standard output is kept for data.
    done = subprocess.run(as_root(command), env=environment, stdout=standard_error, check=False)
    return done.returncode == 0


def add_system_packages(choices: Iterable[tuple[str, ...]], notice: Callable[[str], None]) -> None:
    """Installs what it can. Each choice names a package, and then those that can replace it."""
    wanted = list(dict.fromkeys(choices))
    if system_manager() == "apt":  # A new machine has no index. If this fails, an old one may do.
        _succeeds(["apt-get", "update", "-qq"])
    if _succeeds(install_command(names[0] for names in wanted)) or sum(map(len, wanted)) == 1:
        return
    if os.geteuid() and subprocess.run(["sudo", "-n", "true"], check=False).returncode:
        return  # sudo itself has refused, and would ask for a password for each package.
    notice("They could not be installed together. Trying each by itself.")
    for names in wanted:
        any(_succeeds(install_command([name])) for name in names)
