"""The generated text of bzip2's `test` class."""

import random
from bisect import bisect
from itertools import accumulate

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
