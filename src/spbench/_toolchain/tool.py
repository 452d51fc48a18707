"""Running CMake and Ninja so that they never outlive the command."""

import os
import re
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

from spbench._util.errors import SpbenchError


def run_tool(command: list[str], lock: int, on_step: Callable[[int, int], None]) -> None:
    """The tool inherits `lock`, so that no other build starts before the tool has exited."""
    import ctypes

    prctl = ctypes.CDLL(None).prctl
    set_parent_death_signal = 1
    output: list[str] = []
    with subprocess.Popen(
        command,
        env=os.environ | {"NINJA_STATUS": "[%f/%t] "},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        pass_fds=[lock],
        process_group=0,
        preexec_fn=lambda: prctl(set_parent_death_signal, signal.SIGTERM),
    ) as tool:
        try:
            for line in tool.stdout or []:
                if step := re.match(r"\[(\d+)/(\d+)\] ", line):
                    on_step(int(step[1]), int(step[2]))
                else:
                    output.append(line)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(tool.pid, signal.SIGTERM)  # Ninja then stops its compilers.
            raise
    if tool.returncode != 0:
        # Ninja repeats the command after "FAILED:", which would bury the line with the error.
        noise = r"(?m)^(FAILED: .*\n.*|ninja: (Entering|build stopped).*)\n"
        lines = re.sub(noise, "", "".join(output)).splitlines()
        raise SpbenchError("the build failed:\n" + "\n".join(lines[:80]))
