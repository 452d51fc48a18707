"""Runs `perf record` on a process, and says what is wrong where perf is missing or forbidden."""

import fcntl
import os
import re
import select
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import IO

from spbench._execution.profiling.perf_stream import PerfStream
from spbench._execution.profiling.permission import how_to_allow
from spbench._util.errors import UsageError, describe

# A command that starts with these words waits for a line of input, so that perf can attach first.
AFTER_A_LINE = ["/bin/sh", "-c", 'read -r line && exec "$@"', "sh"]
_STACK_BYTES = 16384  # Each sample has a copy of this much of its stack.
_PIPE_BYTES = 1 << 20
_PATIENCE_S = 30
_HOW_TO_INSTALL = (
    "Install the package linux-perf on Debian, linux-tools-$(uname -r) on Ubuntu, or perf on "
    "Fedora, Arch and openSUSE."
)
_FORBIDDEN = re.compile(r"paranoid|permission|not permitted|access to performance", re.IGNORECASE)


def environment() -> dict[str, str]:
    """perf reads no settings of the user's, and downloads no symbols."""
    return os.environ | {"PERF_CONFIG": os.devnull, "DEBUGINFOD_URLS": "", "LC_ALL": "C"}


def first_words(said: bytes) -> str:
    """The start of what perf printed, on one line."""
    lines = (line.strip() for line in said.decode(errors="replace").splitlines())
    return next((x[:200].rstrip(".") for x in lines if x not in ("", "Error:")), "it said nothing")


class _ForbiddenError(UsageError):
    """The kernel did not let perf sample what it asked for."""


def _refusal(said: bytes) -> UsageError:
    if _FORBIDDEN.search(said.decode(errors="replace")):
        cause = f"perf may not sample here ({first_words(said)})"
        return _ForbiddenError(f"-profile: {cause}. {how_to_allow(2)}")
    cause = f"`perf record` does not work here ({first_words(said)})"
    return UsageError(f"-profile: {cause}. It must be of Linux 5.9 or later. {_HOW_TO_INSTALL}")


@contextmanager
def _pipe() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb", 0) as reader, os.fdopen(write_end, "wb", 0) as writer:
        yield reader, writer


class PerfRecord:
    """Samples a process, and the threads and processes that it starts, until `stop` is called.

    The samples come through a pipe, so there is no file that grows or that could be left behind.
    """

    def __init__(self, process: int, rate_hz: int, with_kernel: bool) -> None:
        """Returns once perf is sampling. Raises UsageError if it cannot."""
        self.process, self.rate_hz = process, rate_hz
        self.stream = PerfStream()
        self.failure: str | None = None  # perf ended badly, and this is why.
        self.cpu_s = 0.0  # This is perf's own CPU time, which is known after `stop`.
        with ExitStack() as stack:
            self._said = stack.enter_context(tempfile.TemporaryFile())
            commands, commands_in = stack.enter_context(_pipe())
            replies, replies_in = stack.enter_context(_pipe())
            commands_in.write(b"enable\n")
            self._perf = stack.enter_context(
                self._start((commands.fileno(), replies_in.fileno()), with_kernel)
            )
            replies_in.close()
            self.pid = self._perf.pid
            self._reader = threading.Thread(target=self._read, daemon=True)
            self._reader.start()
            stack.callback(self._end)
            if not (select.select([replies], [], [], _PATIENCE_S)[0] and replies.read(3) == b"ack"):
                self._end()
                raise _refusal(self._words())
            self._cleanup = stack.pop_all()

    def _start(self, control: tuple[int, int], with_kernel: bool) -> subprocess.Popen[bytes]:
        # Unwinding by DWARF needs no frame pointers, which neither the build nor most libraries
        # have. Every machine has cpu-clock, whose samples all stand for the same CPU time.
        options = [f"--pid={self.process}", "--event=cpu-clock", f"--freq={self.rate_hz}"]
        options += [f"--call-graph=dwarf,{_STACK_BYTES}", "--clockid=CLOCK_MONOTONIC"]
        options += ["--no-bpf-event", "--output=-"]
        options += [] if with_kernel else ["--all-user", "--user-callchains"]
        try:
            return subprocess.Popen(
                ["perf", "record", *options, f"--control=fd:{control[0]},{control[1]}"],
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=self._said,
                bufsize=_PIPE_BYTES,
                pass_fds=control,
                process_group=0,
            )
        except OSError as error:
            cause = f"cannot run perf: {describe(error)}"
            raise UsageError(f"-profile: {cause}. {_HOW_TO_INSTALL}") from None

    def _read(self) -> None:
        assert self._perf.stdout
        with self._perf.stdout as pipe:
            with suppress(OSError):  # A larger pipe only saves some context switches.
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            self.stream.read(pipe)

    def _words(self) -> bytes:
        self._said.seek(0)
        return self._said.read()

    def _end(self) -> None:
        import psutil

        if self._perf.returncode is not None:
            return
        self.cpu_s = sum(psutil.Process(self.pid).cpu_times()[:2])
        os.killpg(self.pid, signal.SIGINT)  # perf then writes the samples that it still holds.
        self._reader.join(_PATIENCE_S)
        if self._reader.is_alive():
            os.killpg(self.pid, signal.SIGKILL)
            self._reader.join()
        if (code := self._perf.wait()) not in (0, -signal.SIGINT):
            self.failure = f"signal {-code}" if code < 0 else first_words(self._words())

    def stop(self) -> None:
        self._cleanup.close()


def attach(process: int, rate_hz: int) -> PerfRecord:
    """Most users may sample only outside the kernel, which perf does not always try by itself."""
    try:
        return PerfRecord(process, rate_hz, with_kernel=True)
    except _ForbiddenError:
        return PerfRecord(process, rate_hz, with_kernel=False)


def check_perf() -> None:
    """Raises UsageError unless perf can sample and unwind here."""
    if not (program := shutil.which("perf")):
        raise UsageError(f"-profile needs perf, which is not on the PATH. {_HOW_TO_INSTALL}")
    _try_perf(program)


@cache
def _try_perf(program: str) -> None:
    with subprocess.Popen([*AFTER_A_LINE, "true"], stdin=subprocess.PIPE) as waiting:
        attach(waiting.pid, rate_hz=1).stop()
    features = subprocess.run(
        [program, "version", "--build-options"], env=environment(), capture_output=True, check=False
    )
    if set(re.findall(rb"unwind: \[ *(\w+)", features.stdout)) == {b"OFF"}:
        cause = f"{program} was built without libunwind and libdw, so it cannot unwind stacks"
        raise UsageError(f"-profile: {cause}. {_HOW_TO_INSTALL}")
