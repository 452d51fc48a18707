"""lane's `test` class: a road that sways, with a dashed left border and a solid right one."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from spbench._inputs.generators.generator_context import GeneratorContext, Table
from spbench._inputs.generators.video import write_video
from spbench._model.recipes import Roads

_RATE = 25
_HORIZON = 0.56  # The horizon is at this share of the height.
_SUPERSAMPLING = 2  # A frame is drawn this many times larger, for smooth edges.
_TOLERANCE_PX = 4
_BORDERS = {"left": -1.0, "right": 1.0}
_PAINT = (235, 235, 230)
Point = tuple[float, float]


@dataclass(frozen=True)
class _View:
    """`across` is -1 and 1 at the lane's borders. `depth` is 1 at the bottom of the frame."""

    frame: int
    width: int
    height: int

    def project(self, across: float, depth: float) -> Point:
        turn = 2 * math.pi * self.frame / 75
        ahead, drift = 0.5 + 0.02 * math.sin(turn), 0.15 * math.sin(2 * turn + 1)
        x = ahead + 0.34 * (across + drift) / depth
        return x * self.width, (_HORIZON + (1 - _HORIZON) / depth) * self.height

    def strip(self, across: float, half: float, near: float, far: float) -> list[Point]:
        corners = ((-half, near), (-half, far), (half, far), (half, near))
        return [self.project(across + side, depth) for side, depth in corners]


def _draw(frame: int, size: tuple[int, int]) -> Image.Image:
    view = _View(frame, size[0] * _SUPERSAMPLING, size[1] * _SUPERSAMPLING)
    image = Image.new("RGB", (view.width, view.height), (140, 180, 220))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, _HORIZON * view.height, view.width, view.height), (88, 118, 68))
    pen.polygon(view.strip(-0.9, 2.5, 0.9, 1000), (72, 72, 78))
    for solid in (-3, _BORDERS["right"]):
        pen.polygon(view.strip(solid, 0.025, 0.9, 1000), _PAINT)
    for dash in range(40):
        start = 0.9 + dash - 0.17 * frame % 1
        near, far = max(start, 0.9), max(start + 0.5, 0.9)
        pen.polygon(view.strip(_BORDERS["left"], 0.025, near, far), _PAINT)
    return image.reduce(_SUPERSAMPLING)


def make_video(recipe: Roads, context: GeneratorContext) -> None:
    width, height = recipe.size
    grain = Image.fromarray(np.random.RandomState(1).randint(0, 12, (height, width), np.uint8))

    def draw(frame: int) -> bytes:
        noise = ImageChops.offset(grain, 0, 7 * frame).convert("RGB")
        return ImageChops.add(_draw(frame, recipe.size), noise).tobytes()

    write_video(context, map(draw, range(recipe.frames)), recipe.frames, recipe.size, _RATE)
    rows = []
    for frame in range(recipe.frames):
        for kind, across in _BORDERS.items():
            ends = [_View(frame, width, height).project(across, depth) for depth in (1, 8)]
            # A pixel's number is that of its centre, less a half.
            rows.append([frame, kind, *(f"{each - 0.5:.1f}" for end in ends for each in end)])
    if recipe.judged:
        context.write_answers("frame,kind,x1,y1,x2,y2", rows)


def _error_px(drawn: dict[str, str], found: dict[str, str]) -> float:
    """How far the farther end of a line that was found is from the line that was drawn."""
    start, end, *ends = (
        complex(float(line[f"x{n}"]), float(line[f"y{n}"])) for line in (drawn, found) for n in "12"
    )
    return max(abs(((each - start) / (end - start)).imag * abs(end - start)) for each in ends)


def find_fault(recipe: Roads, answers: Table, output: Table, items: int) -> str | None:
    drawn = {(int(row["frame"]), row["kind"]): row for row in answers}
    found = {(int(row["frame"]), row["kind"]): row for row in output}
    for frame in range(items):
        for kind in _BORDERS:
            if (frame, kind) not in found:
                return f"frame {frame} has no {kind} border"
            error = _error_px(drawn[frame % recipe.frames, kind], found[frame, kind])
            if error > _TOLERANCE_PX:
                border = f"the {kind} border of frame {frame}"
                return f"{border} is {error:.0f} pixels from the drawn one"
    return None
