"""person's `test` class: three drawn people and a stranger, and the portraits to train on."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from spbench._inputs.generators.generator_context import GeneratorContext, Table
from spbench._inputs.generators.video import write_video
from spbench._model.recipes import Faces, Portraits

_SIZE, _RATE = (480, 360), 30
_SIDE = 200  # A head is drawn in a square of this many pixels.
_WALL = (196, 204, 210)
# Each person has a hair colour, and an angle for the streaks, since LBPH sees only texture.
_PEOPLE = {
    "amber": ((150, 84, 30), 0),
    "jet": ((30, 28, 34), 45),
    "slate": ((92, 104, 120), 90),
    "unknown": ((118, 40, 44), 135),
}
_TRAINED = [name for name in _PEOPLE if name != "unknown"]


@cache
def _head(name: str) -> Image.Image:
    hair, degrees = _PEOPLE[name]
    image = Image.new("RGB", (_SIDE, _SIDE), hair)
    pen = ImageDraw.Draw(image)

    def oval(x: int, y: int, half_width: int, half_height: int, colour: tuple[int, ...]) -> None:
        """Draws an oval and its mirror image, `x` pixels to each side of the middle."""
        top, bottom = y - half_height, y + half_height
        for centre in {100 - x, 100 + x}:
            pen.ellipse((centre - half_width, top, centre + half_width, bottom), colour)

    # The ovals are the face, cheeks, eye sockets, brows, eyes, pupils, nose, nostrils and mouth.
    oval(0, 104, 56, 72, (214, 172, 142))
    oval(28, 114, 15, 12, (228, 186, 156))
    oval(24, 87, 18, 11, (160, 122, 102))
    oval(25, 74, 16, 3, (70, 50, 40))
    oval(24, 88, 11, 5, (190, 180, 175))
    oval(24, 88, 6, 6, (36, 30, 30))
    oval(0, 102, 6, 18, (236, 196, 168))
    oval(0, 121, 13, 4, (140, 100, 84))
    oval(0, 142, 21, 5, (134, 70, 66))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(2)), float)
    y, x = np.mgrid[:_SIDE, :_SIDE]
    across = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    is_skin = np.hypot((x - 100) / 56, (y - 104) / 72) < 1
    strength = np.where(is_skin, 8, 20)
    pixels = pixels + (strength * np.sin(across / 2.2))[..., None]
    head = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    outline = Image.new("L", head.size)
    ImageDraw.Draw(outline).rounded_rectangle((0, 0, 199, 199), 50, 255)
    head.putalpha(outline)
    return head


def _paste_head(scene: Image.Image, name: str, x: int, y: int, side: int) -> None:
    head = _head(name).resize((side, side), Image.Resampling.LANCZOS)
    scene.paste(head, (x - side // 2, y - side // 2), head)


def make_portraits(_: Portraits, context: GeneratorContext) -> None:
    for name in _TRAINED:
        for side in (110, 140):
            photo = Image.new("RGB", (160, 160), _WALL)
            _paste_head(photo, name, 80, 80, side)
            photo.save(context.new_file(f"{name}/{side}.jpg"), quality=90)


def _heads_in(frame: int) -> Iterator[tuple[str, int, int, int]]:
    """Each head's name, x, y and size. Frames have four heads down to one, in rotating places."""
    for place in range(4 - frame % 4):
        x, y = 120 + 230 * (place % 2) + frame, 90 + 175 * (place // 2)
        yield list(_PEOPLE)[(frame + place) % 4], x, y, 116 + 8 * place


def make_video(recipe: Faces, context: GeneratorContext) -> None:
    def draw(frame: int) -> bytes:
        scene = Image.new("RGB", _SIZE, _WALL)
        for each in _heads_in(frame):
            _paste_head(scene, *each)
        return scene.tobytes()

    write_video(context, map(draw, range(recipe.frames)), recipe.frames, _SIZE, _RATE)
    rows = [(frame, *each[:3]) for frame in range(recipe.frames) for each in _heads_in(frame)]
    context.write_answers("frame,name,centre_x,centre_y", rows)


def _surrounds(box: dict[str, str], head: dict[str, str]) -> bool:
    """Whether the head's centre is in the middle half of the box."""
    return all(
        0.25 < (int(head[f"centre_{axis}"]) - int(box[axis])) / int(box[extent]) < 0.75
        for axis, extent in (("x", "width"), ("y", "height"))
    )


def find_fault(recipe: Faces, answers: Table, output: Table, items: int) -> str | None:
    found = defaultdict(list)
    for row in output:
        found[int(row["frame"])].append(row)
    for frame in range(items):
        drawn = [row for row in answers if int(row["frame"]) == frame % recipe.frames]
        if len(found[frame]) != len(drawn):
            return f"frame {frame} has {len(drawn)} faces, and {len(found[frame])} were found"
        for head in drawn:
            names = [box["name"] for box in found[frame] if _surrounds(box, head)]
            if names != [head["name"]]:
                outcome = f"taken for {names[0]}" if names else "not found"
                return f"in frame {frame}, {head['name']} was {outcome}"
    return None
