"""Chooses the generator for a recipe, and the check of an output against its known answers."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spbench._inputs.generators import collages, faces, footage, posts, roads, text, traffic
from spbench._inputs.generators.generator_context import GeneratorContext, Table
from spbench._model import recipes

GENERATORS: dict[type[recipes.Recipe], Callable[[Any, GeneratorContext], None]] = {
    recipes.Text: text.make_text,
    recipes.Dump: text.make_dump,
    recipes.Roads: roads.make_video,
    recipes.Faces: faces.make_video,
    recipes.Portraits: faces.make_portraits,
    recipes.Collages: collages.make_corpus,
    recipes.CollageQueries: collages.make_queries,
    recipes.Footage: footage.make_video,
    recipes.Stills: footage.make_stills,
    recipes.Photos: footage.make_photos,
    recipes.Traffic: traffic.make_traffic,
    recipes.Capture: traffic.copy_capture,
    recipes.Signatures: traffic.make_signatures,
    recipes.Posts: posts.make_posts,
    recipes.Lexicon: posts.make_lexicon,
}
_CHECKS: dict[type[recipes.Recipe], Callable[[Any, Table, Table, int], str | None]] = {
    recipes.Roads: roads.find_fault,
    recipes.Faces: faces.find_fault,
    recipes.CollageQueries: collages.find_fault,
    recipes.Traffic: traffic.find_fault,
}


def _read_table(path: Path) -> Table:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def find_fault(recipe: recipes.Recipe, answers: Path, output: Path, items: int) -> str | None:
    """How the table of a run of `items` items departs from the known answers, if it does."""
    return _CHECKS[type(recipe)](recipe, _read_table(answers), _read_table(output), items)
