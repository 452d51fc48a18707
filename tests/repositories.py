"""Git repositories that tests make in their temporary folders."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(*words, folder="."):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    done = subprocess.run(
        ["git", "-C", str(folder), *identity, *words],
        env={"PATH": os.environ["PATH"], **_ENVIRONMENT},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return done.stdout.strip()


def commit(files=None, folder="."):
    """Writes the files, commits all that is in the folder, and returns the commit."""
    for name, text in (files or {}).items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_text(text)
    if not Path(folder, ".git").exists():
        git("init", "-q", "-b", "main", folder=folder)
    git("add", "-A", folder=folder)
    git("commit", "-q", "--allow-empty", "-m", "Change", folder=folder)
    return git("rev-parse", "HEAD", folder=folder)


def snapshot(folder):
    """Every file and folder, git's own too, with its time and its bytes."""
    return {
        each: (each.lstat().st_mtime_ns, each.is_file() and each.read_bytes())
        for each in Path(folder).rglob("*")
    }
