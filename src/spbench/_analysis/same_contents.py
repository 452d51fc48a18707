"""Finding the runs that did the same work on a copy of the input, such as another checkout's."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath

from spbench._analysis.configurations import Group, input_hashes
from spbench._catalog.registry import registry
from spbench._model.columns import Row

# This is a source's input in the `sources` column, where a word is quoted if it needs to be.
_INPUT_OF_SOURCE = re.compile(r"""(?<=: )(?:'input=(?:[^']|'"'"')*'|input=[^\s;]*)""")


def _without_paths(settings: Row, columns: Sequence[str]) -> list[object]:
    """The settings in those columns, but for the names of the files that `input_hash` covers."""
    application = registry().applications.get(settings["app"])
    declared = application.params if application else {}
    files = {name for name, each in declared.items() if each.is_path}
    masked = {
        "input": None,
        "sources": _INPUT_OF_SOURCE.sub("", settings["sources"] or ""),
        "params": [
            name if (name := word.partition("=")[0]) in files else word
            for word in shlex.split(settings["params"] or "")
        ],
    }
    return [masked.get(column, settings[column]) for column in columns]


def same_but_for_paths(
    bases: Sequence[Group], candidate: Group, columns: Sequence[str]
) -> list[Group]:
    """The bases that read the candidate's contents, and otherwise agree with it in the columns.

    Of several copies of the input, those with the candidate's file name are preferred.
    """
    if not (read := input_hashes(candidate.rows)):
        return []
    found = [
        each
        for each in bases
        if input_hashes(each.rows) == read
        and _without_paths(each.settings, columns) == _without_paths(candidate.settings, columns)
    ]
    name = PurePath(candidate.settings["input"]).name
    return [each for each in found if PurePath(each.settings["input"]).name == name] or found
