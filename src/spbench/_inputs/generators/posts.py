"""The posts and the lexicons of `tweets`."""

import math
import shutil
from random import Random

from spbench._inputs.generators.generator_context import GeneratorContext
from spbench._inputs.generators.text import generate_text
from spbench._model.recipes import Lexicon, Posts

_BIASES = (0, 0, 0.3, 0.3, -0.3, -0.3, 0, 0.15)  # Each part of a drawn class has one bias.


def _synthetic() -> tuple[list[bytes], dict[bytes, float]]:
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
        context.target.write_bytes(
            b"".join(b"%s\t%.1f\n" % each for each in _synthetic()[1].items())
        )


def _rated_posts(context: GeneratorContext) -> list[tuple[float, bytes]]:
    for file in context.downloads.values():
        lines = (line.split(b"\t", 2) for line in file.read_bytes().splitlines())
        return [(float(rating), post) for _, rating, post in lines]
    posts, values = _synthetic()
    return [(sum(values.get(word, 0) for word in post.split()), post) for post in posts]


def make_posts(recipe: Posts, context: GeneratorContext) -> None:
    """A few thousand posts that only looped would have the same sentiment throughout. So posts are
    drawn by their ratings, with a bias that changes."""
    rated = _rated_posts(context)
    posts, random = [post + b"\n" for _, post in rated], Random(1)
    with context.target.open("wb") as file:
        if not recipe.posts:
            file.writelines(posts)
            return
        for part, bias in enumerate(_BIASES, 1):
            weights = [math.exp(bias * rating) for rating, _ in rated]
            file.writelines(random.choices(posts, weights, k=recipe.posts // len(_BIASES)))
            context.observer.advance(part / len(_BIASES), f"{file.tell() / 1e6:,.0f} MB")
