"""The posts and the lexicons of `tweets`."""

import math
import shutil
from random import Random

from spbench._inputs.generators.generator_context import GeneratorContext
from spbench._inputs.generators.text import generate_text
from spbench._model.recipes import Lexicon, Posts

_MOODS = 8  # in a class that is drawn


def _made_up() -> tuple[list[bytes], dict[bytes, float]]:
    """Lines of generated text, and a value for every seventh of their words."""
    lines = generate_text(200_000).splitlines()
    words = sorted({word.strip(b".").lower() for line in lines for word in line.split()})
    random = Random(1)
    return lines, {word: round(8 * random.random() - 4, 1) for word in words[::7]}


def make_lexicon(recipe: Lexicon, context: GeneratorContext) -> None:
    if recipe.download:
        (file,) = context.downloads.values()
        shutil.copyfile(file, context.target)
    else:
        context.target.write_bytes(b"".join(b"%s\t%.1f\n" % each for each in _made_up()[1].items()))


def _rated(context: GeneratorContext) -> list[tuple[float, bytes]]:
    for file in context.downloads.values():
        lines = (line.split(b"\t", 2) for line in file.read_bytes().splitlines())
        return [(float(rating), post) for _, rating, post in lines]
    posts, values = _made_up()
    return [(sum(values.get(word, 0) for word in post.split()), post) for post in posts]


def make_posts(recipe: Posts, context: GeneratorContext) -> None:
    """A few thousand posts that only looped would have one mood for ever. So they are drawn by
    their ratings, with a leaning that changes."""
    rated = _rated(context)
    posts, random = [post + b"\n" for _, post in rated], Random(1)
    with context.target.open("wb") as file:
        if not recipe.posts:
            file.writelines(posts)
            return
        for mood in range(_MOODS):
            leaning = (0, 0, 0.3, 0.3, -0.3, -0.3, 0, 0.15)[mood]
            weights = [math.exp(leaning * rating) for rating, _ in rated]
            file.writelines(random.choices(posts, weights, k=recipe.posts // _MOODS))
            context.observer.advance((mood + 1) / _MOODS, f"{file.tell() / 1e6:,.0f} MB")
