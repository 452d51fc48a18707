"""What each input class is, and where it is kept."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from spbench import _paths
from spbench._inputs import recipes
from spbench._inputs.manifest import Download, manifest
from spbench._registry import registry


@dataclass(frozen=True)
class InputClass:
    """A class of an application's inputs, or one of its collections."""

    app: str
    name: str

    @property
    def recipe(self) -> recipes.Recipe:
        application = registry().applications[self.app]
        return (application.inputs | application.collections)[self.name]

    @property
    def download(self) -> Download | None:
        return manifest()[name] if (name := self.recipe.download) else None

    @property
    def size_bytes(self) -> int | None:
        """If it is known before the class is made."""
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
        """The file or folder that is made for it. None if nothing is."""
        if isinstance(self.recipe, recipes.Counted | recipes.Registered):
            return None
        return _paths.cache() / "inputs" / self.app / (self.name + (".bz2" if compressed else ""))

    def path(self, compressed: bool = False) -> Path | None:
        """What the application reads, once it is prepared."""
        if isinstance(self.recipe, recipes.Registered):
            return Path(self.recipe.path)
        place = self.place(compressed)
        return place / self.recipe.member if place else None

    def collections(self) -> list["InputClass"]:
        """Those that a run of it uses, unless it is told otherwise."""
        declared = registry().applications[self.app].params_for(self.name)
        defaults = {name: str(each.default) for name, each in declared.items()}
        return list(named_collections(self.app, defaults).values())


def input_classes(app: str) -> list[InputClass]:
    return [InputClass(app, name) for name in registry().applications[app].inputs]


def named_collections(app: str, values: Mapping[str, str]) -> dict[str, InputClass]:
    """By parameter, for those whose value is a collection and not a path."""
    application = registry().applications[app]
    return {
        name: InputClass(app, values[name])
        for name, declared in application.params.items()
        if declared.type in ("folder", "file") and values.get(name) in application.collections
    }
