"""The system's package manager, and whether this user may run it."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable

from spbench._util.errors import SpbenchError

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


def run_system_command(command: list[str]) -> None:
    sudo = command[:1] if command[0] == "sudo" else []
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    standard_error = 2  # Standard output is kept for data.
    if "apt-get" in command:  # A new machine has no index. If this fails, an old one may do.
        subprocess.run([*sudo, "apt-get", "update", "-qq"], stdout=standard_error, check=False)
    if subprocess.run(command, env=environment, stdout=standard_error, check=False).returncode:
        other_way = " `spbench install -private` needs no root." if sudo else ""
        raise SpbenchError(
            f"`{shlex.join(command)}` failed. Its own messages are above.{other_way}"
        )
