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
        "Read the runs from this results folder, run's folder or CSV file [SPBENCH_RESULTS, or "
        "results].",
        values.path,
    ),
    *flags.SELECTION,
    Flag("label", "TEXT", "Only runs with this label. Repeatable.", values.texts, repeatable=True),
    WHERE,
)
