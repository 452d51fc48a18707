"""ferret's `test` class: collages of coloured shapes, and altered copies that should find them."""

import random
from collections import Counter

from PIL import Image, ImageDraw

from spbench._inputs.generators.generator_context import GeneratorContext, Table
from spbench._model.recipes import CollageQueries, Collages

_SIDE = 256
_EVERY = 8  # One collage in this many has a query.


def _collage(number: int) -> Image.Image:
    draw = random.Random(number).random  # Only random() is the same in every Python.

    def colour() -> tuple[int, ...]:
        return tuple(int(256 * draw()) for _ in "rgb")

    image = Image.new("RGB", (_SIDE, _SIDE), colour())
    pen = ImageDraw.Draw(image)
    for _ in range(7):
        x, y = (_SIDE * (0.15 + 0.7 * draw()) for _ in "xy")
        half_width, half_height = (_SIDE * (0.08 + 0.15 * draw()) for _ in "xy")
        shape = pen.ellipse if draw() < 0.5 else pen.rectangle
        shape((x - half_width, y - half_height, x + half_width, y + half_height), colour())
    return image


def make_corpus(recipe: Collages, context: GeneratorContext) -> None:
    for number in range(recipe.photos):
        _collage(number).save(context.new_file(f"collage-{number:02}.jpg"), quality=92)


def make_queries(recipe: CollageQueries, context: GeneratorContext) -> None:
    rows = []
    for number in range(recipe.photos):
        original = _collage(number * _EVERY)
        rotated = original.rotate(6, Image.Resampling.BICUBIC)
        altered = rotated.crop((16, 16, _SIDE - 16, _SIDE - 16))
        name = f"query-{number}.jpg"
        altered.point(lambda level: level * 0.96).save(context.new_file(name), quality=75)
        rows.append((name, f"collage-{number * _EVERY:02}.jpg"))
    context.write_answers("query,photo", rows)


def find_fault(recipe: CollageQueries, answers: Table, output: Table, items: int) -> str | None:
    wanted = [answers[item % recipe.photos] for item in range(items)]
    found = Counter((row["query"], row["photo"]) for row in output if row["rank"] == "1")
    for query, photo in Counter((row["query"], row["photo"]) for row in wanted) - found:
        return f"{query} did not rank {photo} first"
    return None
