"""The classes that are made from real videos and photos."""

import shutil
from collections.abc import Generator
from contextlib import closing
from itertools import cycle, islice

from PIL import Image

from spbench._inputs.generators.generator_context import GeneratorContext
from spbench._inputs.generators.video import read_frames, write_video
from spbench._model.recipes import Footage, Photos, Stills


def make_video(recipe: Footage, context: GeneratorContext) -> None:
    def looped() -> Generator[bytes, None, None]:
        for clip in cycle(recipe.clips or context.downloads):
            yield from read_frames(context, context.downloads[clip], recipe.size)

    with closing(looped()) as frames:
        write_video(context, frames, recipe.frames, recipe.size, recipe.rate)


def make_stills(recipe: Stills, context: GeneratorContext) -> None:
    for person, clip in recipe.people.items():
        frames = enumerate(read_frames(context, context.downloads[clip], recipe.size))
        for number, frame in islice(frames, 0, None, recipe.every):
            if (name := f"{person}/{number:03}") not in recipe.leave_out:
                still = Image.frombytes("RGB", recipe.size, frame)
                still.save(context.new_file(f"{name}.png"), compress_level=1)


def make_photos(recipe: Photos, context: GeneratorContext) -> None:
    """Copies an even sample of the photos, or if more are wanted, repeats them in new folders."""
    prefix = f"{recipe.under}/"
    names = [name.removeprefix(prefix) for name in context.downloads if name.startswith(prefix)]
    for number in range(recipe.photos):
        if recipe.photos <= len(names):
            name = copy = names[number * len(names) // recipe.photos]
        else:
            name = names[number % len(names)]
            copy = f"{number // len(names) + 1:02}/{name}"
        shutil.copyfile(context.downloads[prefix + name], context.new_file(copy))
        context.observer.advance((number + 1) / recipe.photos, f"{number + 1:,} photos")
