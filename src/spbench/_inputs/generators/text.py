"""Classes of text: generated text, and copies of a real dump."""

import bz2
import random
import shutil
from bisect import bisect
from itertools import accumulate

from spbench._inputs.generators.generator_context import GeneratorContext
from spbench._model.recipes import Dump, Text

_ITEM_BYTES = 900_000
_LETTERS = "eeeeeetttttaaaaooooiiinnnssshhhrrrddllcumwfgypbvk"


def generate_text(size: int) -> bytes:
    """Made-up words with Zipf's frequencies, which compress about as English does.

    Only `random()` is used, since Python keeps its sequence the same in every version.
    """
    draw = random.Random(2023).random
    words = [
        "".join(_LETTERS[int(draw() * len(_LETTERS))] for _ in range(2 + int(draw() * 8)))
        for _ in range(8000)
    ]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    text = bytearray()
    while len(text) < size:
        line = " ".join(words[bisect(weights, draw() * weights[-1])] for _ in range(12))
        text += f"{line.capitalize()}.\n".encode()
    return bytes(text[:size])


def make_text(recipe: Text, context: GeneratorContext) -> None:
    _write_copies(generate_text(recipe.bytes), 1, context)


def make_dump(recipe: Dump, context: GeneratorContext) -> None:
    (packed,) = context.downloads.values()
    _write_copies(bz2.decompress(packed.read_bytes()), recipe.copies, context)


def _write_copies(unit: bytes, copies: int, context: GeneratorContext) -> None:
    if context.compressed:  # Like pbzip2, this writes streams in a row, which decompress as one.
        starts = range(0, len(unit), _ITEM_BYTES)
        unit = b"".join(bz2.compress(unit[start : start + _ITEM_BYTES]) for start in starts)
    size = len(unit) * copies
    if (free := shutil.disk_usage(context.target.parent).free) < size:
        reason = f"it needs {size / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free"
        raise OSError(0, reason)
    with context.target.open("wb") as file:
        for done in range(1, copies + 1):
            file.write(unit)
            context.observer.advance(done / copies, f"{len(unit) * done / 1e6:,.0f} MB")
