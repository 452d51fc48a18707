"""A Dask scheduler and its workers on 127.0.0.1, each a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

_HERE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_PATIENCE_S = 120


class LoopbackCluster:
    def __init__(self, folder: Path) -> None:
        self._folder, self.file = folder, folder / "scheduler.json"
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", str(self.file))
        self._wait_for(self.file, b"}")
        self.address: str = json.loads(self.file.read_bytes())["address"]
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def add(self, *hosts: str) -> list[subprocess.Popen[bytes]]:
        """A worker for each of these names."""
        first = len(self._processes)
        for host in hosts:
            self._start("worker", self.address, "--no-nanny", "--nthreads", "2", SPBENCH_HOST=host)
        for place in range(first, len(self._processes)):
            self._wait_for(self._folder / f"{place}.log", b"Registered to")
        return self._processes[first:]

    def _start(self, *words: str, **environment: str) -> subprocess.Popen[bytes]:
        with (self._folder / f"{len(self._processes)}.log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *_HERE],
                cwd=self._folder,
                env=os.environ | environment | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)},
                stdout=log,
                stderr=log,
            )
        self._processes.append(process)
        return process

    @staticmethod
    def _wait_for(file: Path, text: bytes) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while not (file.exists() and text in file.read_bytes()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{file} never said {text!r}")
            time.sleep(0.05)
