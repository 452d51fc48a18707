"""Git repositories that tests make in their temporary folders."""

import os
import subprocess
from pathlib import Path

from spbench._experiments.commit_tree import trees_folder
from spbench._util.errors import SpbenchError

FOLDER = "spbench-own/benchmarks/mine"
FILES = {
    f"{FOLDER}/benchmark.yaml": "patterns: [sequential]\nflags: -I../../../include\n",
    f"{FOLDER}/mine.cpp": "",
    "include/cost.h": "1",
    ".gitattributes": "include export-ignore\n",
}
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


def fake_project(backend, monkeypatch, tmp_path):
    """Yields the first commit of a new repository, whose include/cost.h sets the time of a run."""
    Path("my repository").mkdir()
    monkeypatch.chdir("my repository")
    monkeypatch.setenv("SPBENCH_RESULTS", str(tmp_path / "results"))
    build, run = backend.build, backend.run

    def cost(benchmark):
        own = benchmark.adapter.own
        return Path(own.flags[0].removeprefix("-I"), "cost.h").read_text() if own else "1"

    def checked_build(benchmarks, observer):
        if not all(cost(each).isdigit() for each in benchmarks):
            file = benchmarks[0].adapter.own.files[0]
            raise SpbenchError(f"the build failed:\nIn function f:\n{file}:1: error: no number")
        return build(benchmarks, observer)

    def slowed_run(request):
        outcome = run(request)
        outcome.summary["elapsed_s"] *= int(cost(request.benchmark))
        return outcome

    monkeypatch.setattr(backend, "build", checked_build)
    monkeypatch.setattr(backend, "run", slowed_run)
    yield commit(FILES)
    assert not list(trees_folder().glob("*"))
