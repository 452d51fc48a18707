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


def system_manager() -> str | None:
    return next((name for name, words in MANAGERS.items() if shutil.which(words[0])), None)


def may_be_root() -> bool:
    """Many machines have sudo for a few of their users only. Asking it runs no command."""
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


def system_command(manager: str, packages: Iterable[str]) -> list[str]:
    return [*["sudo"] * (os.geteuid() != 0), *MANAGERS[manager], *dict.fromkeys(packages)]


def run_system_command(command: list[str]) -> None:
    sudo = command[:1] if command[0] == "sudo" else []
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    standard_error = 2  # standard output is kept for data
    if "apt-get" in command:  # a new machine has no index. If this fails, an old one may still do
        subprocess.run([*sudo, "apt-get", "update", "-qq"], stdout=standard_error, check=False)
    if subprocess.run(command, env=environment, stdout=standard_error, check=False).returncode:
        other_way = " `spbench install -private` needs no root." if sudo else ""
        raise SpbenchError(
            f"`{shlex.join(command)}` failed. Its own messages are above.{other_way}"
        )
