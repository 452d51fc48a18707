"""The example workflow's commands, on the example repository, with real builds."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from repositories import commit, git, snapshot
from support import ROOT, wait_for

from spbench._experiments.commit_tree import trees_folder
from spbench._results.read import read_rows
from spbench._util import paths

WORKFLOW = yaml.safe_load((ROOT / "examples/regression-gate.yml").read_text())
HEADER = Path("include/logs/parse.hpp")


@pytest.fixture(autouse=True)
def _repository(monkeypatch):
    shutil.copytree(ROOT / "examples/repository", "my repository")
    monkeypatch.chdir("my repository")
    commit({"spbench-own/config.yaml": "flags: -O0\n"})


def run_workflow(home):
    """Runs the steps as a runner does whose cache has spbench. Returns their results, by name."""
    if not (launcher := home / "spbench/venv/bin/spbench").exists():
        launcher.parent.mkdir(parents=True)
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m spbench "$@"\n')
        launcher.chmod(0o755)
        (home / "spbench/cache").symlink_to(paths.cache())
    files = {name: home / name for name in ("GITHUB_PATH", "GITHUB_ENV", "GITHUB_STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    short = WORKFLOW["env"]["FLAGS"].replace("-duration 1 ", "-items 20 ").replace("12", "6")
    fixed = {"HOME": home, "RUNNER_TEMP": home, "FLAGS": f"{short} -metric throughput"}
    results = {}
    for step in filter(lambda x: "run" in x, WORKFLOW["jobs"]["compare"]["steps"]):
        added = dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().splitlines())
        added["PATH"] = ":".join(
            [*files["GITHUB_PATH"].read_text().splitlines(), os.environ["PATH"]]
        )
        results[step["name"]] = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            env=os.environ
            | WORKFLOW["env"]
            | {k: str(x) for k, x in (files | fixed | added).items()},
            capture_output=True,
            text=True,
            check=False,
        )
    return results


def test_the_workflow_finds_a_slower_header_and_builds_each_commit_once(cli, tmp_path):
    git("switch", "-qc", "slower")
    slower = HEADER.read_text().replace("  int status", "  usleep(5000);\n  int status")
    commit({HEADER: f"#include <unistd.h>\n{slower}"})
    git("switch", "-q", "--detach", "main")
    git("merge", "-q", "--no-ff", "-m", "Merge", "slower")
    before, home = snapshot("."), tmp_path / "home"
    steps = run_workflow(home)
    compared = steps.pop("Compare")
    assert [x.stderr for x in steps.values() if x.returncode] == []
    summary = (home / "GITHUB_STEP_SUMMARY").read_text()
    assert compared.returncode == (3 if "**worse**" in summary else 4), compared.stderr
    assert "**worse**" in summary or "disturbed" in summary
    rows = read_rows(home / "runs")
    commits = {x["label"].split(":")[1]: x["source_commit"] for x in rows}
    assert commits == {"base": git("rev-parse", "main"), "candidate": git("rev-parse", "HEAD")}
    assert len({x["code_hash"] for x in rows}) == 2
    assert (snapshot("."), list(trees_folder().iterdir())) == (before, [])

    objects = {x: x.stat().st_mtime_ns for x in paths.cache().glob("build/*/own/app_logs-*/*.o")}
    commit({HEADER: "#error not today\n"})
    again = cli("compare -paired git:slower git:HEAD -bench logs_sequential")
    assert again.code == 3
    assert "include/logs/parse.hpp:1:2: error:" in again.out
    assert len(objects) >= 2
    assert {x: x.stat().st_mtime_ns for x in objects} == objects


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_build_leaves_no_checkout(cli, tmp_path, number):
    began = tmp_path / "began"
    commit({"slow": f"touch {shlex.quote(str(began))}; exec sleep 60\n"})
    commit({"spbench-own/config.yaml": "cxx: sh ../slow\n"})
    process = cli.start("compare -paired git:HEAD git:HEAD^ -bench logs_sequential")
    wait_for(began.exists)
    assert list(trees_folder().iterdir())
    process.send_signal(number)
    result = cli.finish(process)
    assert (result.code, result.out, list(trees_folder().iterdir())) == (130, "", [])
