"""The flags with which commands choose among stored runs."""

from spbench._model import flags
from spbench._model.flags import Flag
from spbench._util import values

WHERE = Flag(
    "where",
    "COLUMN=VALUE",
    "Only runs with this value. Repeat it for more columns, or more values.",
    values.conditions,
    repeatable=True,
)
FILTERS = (
    Flag(
        "results",
        "PATH",
        "A results folder, a run's folder or a CSV file [as for exec].",
        values.path,
    ),
    *flags.SELECTION,
    Flag("label", "TEXT", "Only runs with this label. Repeatable.", values.texts, repeatable=True),
    WHERE,
)
