"""What each input class is, and where it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from spbench._inputs.manifest import Download, manifest
from spbench._model import params, recipes
from spbench._model.registry import Application
from spbench._util import paths


@dataclass(frozen=True)
class InputClass:
    """A class of an application's inputs, or one of its collections."""

    app: str
    name: str
    application: Application = field(compare=False, repr=False)

    @property
    def recipe(self) -> recipes.Recipe:
        return (self.application.inputs | self.application.collections)[self.name]

    @property
    def download(self) -> Download | None:
        return manifest()[name] if (name := self.recipe.download) else None

    @property
    def size_bytes(self) -> int | None:
        """The size of the input, if that is known before the input is made."""
        recipe = self.recipe
        if isinstance(recipe, recipes.Dump):
            return recipe.bytes * recipe.copies
        return recipe.bytes if isinstance(recipe, recipes.Text) else None

    @property
    def description(self) -> str:
        return self.recipe.describe(self.download.title if self.download else "")

    @property
    def terms(self) -> dict[str, str | None]:
        download = self.download
        return {key: getattr(download, key) if download else None for key in ("licence", "credit")}

    def place(self, compressed: bool = False) -> Path | None:
        """The file or folder that is made for the class, or None if the class needs none."""
        if isinstance(self.recipe, recipes.Counted | recipes.Registered):
            return None
        packed = self.application.compressed_input
        name = self.name + (packed.extension if packed and compressed else "")
        return paths.cache() / "inputs" / self.app / name

    def path(self, compressed: bool = False) -> Path | None:
        """The path that the application reads, once the class is prepared."""
        if isinstance(self.recipe, recipes.Registered):
            return Path(self.recipe.path)
        place = self.place(compressed)
        return place / self.recipe.member if place else None

    def collections(self, values: Mapping[str, str] | None = None) -> dict[str, "InputClass"]:
        """The collections that a run on this input reads, by the parameters that name them.

        `values` are the run's parameters, and are the defaults unless they are given.
        """
        declared = self.application.params_for(self.name)
        values = params.defaults(declared) if values is None else values
        return {
            name: InputClass(self.app, values[name], self.application)
            for name, each in declared.items()
            if each.is_path and values.get(name) in self.application.collections
        }
