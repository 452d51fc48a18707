"""The names that -names gives to lines, panels and the rows of tables."""

import warnings
from collections.abc import Iterable, Sequence

from spbench._util.errors import suggest


class Renaming:
    def __init__(self, renamings: Iterable[str] = ()) -> None:
        """Each renaming has the form OLD=NEW."""
        self._renamings = list(renamings)
        self._used: set[str] = set()
        self._offered: dict[str, None] = {}

    def of(self, name: str, *synonyms: str | None) -> str:
        """The new name for the first of these that has one, or else `name`."""
        for old in filter(None, (name, *synonyms)):
            self._offered[old] = None
            for each in self._renamings:
                if each.startswith(f"{old}="):
                    self._used.add(each)
                    return each[len(old) + 1 :]
        return name

    def joined(self, words: Sequence[str], *synonyms: str | None) -> str:
        """The words as one name, renamed as a whole or one by one. Synonyms are of the first."""
        whole = ", ".join(words)
        if len(words) > 1 and (new := self.of(whole)) != whole:
            return new
        renamed = (self.of(word, *synonyms * (place == 0)) for place, word in enumerate(words))
        return ", ".join(filter(None, renamed))

    def warn_of_unused(self) -> None:
        for each in (x for x in self._renamings if x not in self._used):
            hint = suggest(each.rpartition("=")[0], self._offered)
            warnings.warn(f"-names {each}: nothing here has that name. {hint}", stacklevel=1)
