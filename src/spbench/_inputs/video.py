"""Video files, through the OpenCV that the applications use (csrc/apps/common/video_tool)."""

import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from spbench._build.builder import build_program
from spbench._build.libraries import why_unbuildable
from spbench._errors import SpbenchError, UsageError
from spbench._events import Observer
from spbench._inputs.workshop import Workshop
from spbench._registry import registry

Size = tuple[int, int]


def why_no_video_tool() -> str | None:
    return why_unbuildable(registry().tools["video"].libraries)


def build_video_tool(observer: Observer) -> Path:
    if reason := why_no_video_tool():
        raise UsageError(f"a video cannot be prepared: {reason}")
    return build_program("tool_video", observer)


@contextmanager
def _tool(workshop: Workshop, action: str, path: Path, *settings: int) -> Iterator[IO[bytes]]:
    """Yields the pipe that frames go through."""
    command = [str(word) for word in (workshop.video_tool, action, path, *settings)]
    with tempfile.TemporaryFile() as log:
        tool = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, pipesize=1 << 20
        )
        with tool:
            pipe = tool.stdout if action == "decode" else tool.stdin
            assert pipe
            try:
                with suppress(BrokenPipeError):  # its exit code and its log say why
                    yield pipe
            except BaseException:
                tool.kill()
                raise
        if tool.returncode != 0:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines() or [
                "no reason is given"
            ]
            raise SpbenchError(f"cannot {action} {path}: {said[-1]}")


def read_frames(workshop: Workshop, path: Path, size: Size) -> Generator[bytes, None, None]:
    """Scaled, as RGB."""
    with _tool(workshop, "decode", path, *size) as pipe:
        while frame := pipe.read(3 * size[0] * size[1]):
            yield frame


def write_video(
    workshop: Workshop, frames: Iterable[bytes], count: int, size: Size, rate: int
) -> None:
    """Makes the workshop's target of the first `count` frames."""
    with _tool(workshop, "encode", workshop.target, *size, rate) as pipe:
        for done, frame in enumerate(islice(frames, count), 1):
            pipe.write(frame)
            workshop.observer.advance(done / count, f"{done:,} of {count:,} frames")
        pipe.close()
