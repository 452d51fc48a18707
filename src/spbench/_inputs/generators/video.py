"""Video files, through the OpenCV that the applications use (csrc/apps/common/video_tool)."""

import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from spbench._inputs.generators.generator_context import GeneratorContext
from spbench._util.errors import SpbenchError

Size = tuple[int, int]


@contextmanager
def _tool(context: GeneratorContext, verb: str, path: Path, *settings: int) -> Iterator[IO[bytes]]:
    """Yields the pipe that frames go through."""
    command = [str(word) for word in (context.video_tool, verb, path, *settings)]
    with tempfile.TemporaryFile() as log:
        tool = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, pipesize=1 << 20
        )
        with tool:
            pipe = tool.stdout if verb == "decode" else tool.stdin
            assert pipe
            try:
                with suppress(BrokenPipeError):  # The tool's exit code and log say why.
                    yield pipe
            except BaseException:
                tool.kill()
                raise
        if tool.returncode != 0:
            log.seek(0)
            lines = log.read().decode(errors="replace").strip().splitlines()
            reason = lines[-1] if lines else "no reason is given"
            raise SpbenchError(f"cannot {verb} {path}: {reason}")


def read_frames(context: GeneratorContext, path: Path, size: Size) -> Generator[bytes, None, None]:
    """The video's frames as RGB, scaled to `size`."""
    with _tool(context, "decode", path, *size) as pipe:
        while frame := pipe.read(3 * size[0] * size[1]):
            yield frame


def write_video(
    context: GeneratorContext, frames: Iterable[bytes], count: int, size: Size, rate: int
) -> None:
    """Encodes the first `count` frames into the context's target."""
    with _tool(context, "encode", context.target, *size, rate) as pipe:
        for done, frame in enumerate(islice(frames, count), 1):
            pipe.write(frame)
            context.observer.advance(done / count, f"{done:,} of {count:,} frames")
        pipe.close()
