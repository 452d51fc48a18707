"""The names that -names gives to lines, panels and the rows of tables."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence

from spbench._analysis.configurations import without_app
from spbench._model.columns import Row
from spbench._util.errors import suggest


class Renaming:
    def __init__(self, renamings: Iterable[str], rows: Sequence[Row]) -> None:
        """Each renaming has the form OLD=NEW. `rows` has all the runs that are to be named."""
        self._renamings = list(renamings)
        self._used: set[str] = set()
        self._offered: dict[str, None] = {}
        self._ppis = Counter(ppi for ppi, _ in {(x["ppi"], without_app(x)) for x in rows})
        self._apps = len({row["app"] for row in rows})

    def of_benchmark(self, shown: str, settings: Row) -> str:
        """A PPI's new name stands for its benchmark, with the pattern if the PPI has several."""
        ending, ppi = without_app(settings), settings["ppi"]
        if (new := self.of(shown, settings["benchmark"], ending)) != shown or not ppi:
            return new
        if (new := self.of(ppi)) == ppi:
            return shown
        own = ending.removeprefix(ppi).strip("_") * (self._ppis[ppi] > 1)
        app = shown.removesuffix(ending).strip("_") * (self._apps > 1)
        return " ".join(filter(None, (app, new, own)))

    def of(self, name: str, *synonyms: str | None) -> str:
        """The new name for the first of these that has one, or else `name`."""
        for old in filter(None, (name, *synonyms)):
            self._offered[old] = None
            for each in self._renamings:
                if each.startswith(f"{old}="):
                    self._used.add(each)
                    return each[len(old) + 1 :]
        return name

    def joined(self, words: Sequence[str], settings: Row | None = None) -> str:
        """The words as one name, renamed as a whole or one by one.

        With `settings`, the first word is the name of that configuration's benchmark.
        """
        whole = ", ".join(words)
        if len(words) > 1 and (new := self.of(whole)) != whole:
            return new
        first = [self.of_benchmark(words[0], settings)] if settings else []
        return ", ".join(filter(None, (*first, *map(self.of, words[len(first) :]))))

    def warn_of_unused(self) -> None:
        for each in (x for x in self._renamings if x not in self._used):
            hint = suggest(each.rpartition("=")[0], self._offered)
            warnings.warn(f"-names {each}: nothing here has that name. {hint}", stacklevel=1)
