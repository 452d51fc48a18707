"""One of our queries as the other end of a wire: its records, and the query as a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from spbench._api import StrPath

if TYPE_CHECKING:
    import pandas as pd


def records(
    app: str,
    *,
    input: StrPath | None = None,
    items: int | None = None,
    param: Mapping[str, object] | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """The records that a program is sent for one of the queries, with a column for each field.

        spbench.records("ysb", items=1000).groupby("action").size()

    A text is as the line has it, with a backslash before each backslash and for each line end.
    """
    import io
    import subprocess

    import pandas as pd

    from spbench._execution.serving import records_launch
    from spbench._model.flags import parse_values
    from spbench._planning.serving_options import RECORDS
    from spbench._ui.progress import ProgressDisplay

    given = {"input": input, "items": items, "param": param, "seed": seed, "header": True}
    with ProgressDisplay(quiet=True) as display:
        launch = records_launch(app, parse_values(given, RECORDS), display)
    lines = io.BytesIO(launch.run(subprocess.PIPE).stdout)
    return pd.read_csv(lines, keep_default_na=False, encoding_errors="backslashreplace")


def serve(
    bench: str,
    *,
    nthreads: int | None = None,
    param: Mapping[str, object] | None = None,
    batch_size: int | None = None,
    queue: int | None = None,
    wait: str | None = None,
    pin: bool | None = None,
    pin_cpus: str | Sequence[int] | None = None,
    transport: str | None = None,
    listen: str | int | None = None,
    connect: str | None = None,
    brokers: str | None = None,
    topics: str | None = None,
    kafka_config: StrPath | None = None,
) -> None:
    """Run a query on records that arrive as lines, and write its results as lines.

        spbench.serve("ysb_epochs", nthreads=2, listen=9000)

    It returns when the input has ended and every window has been written.
    """
    import warnings

    from spbench._execution.serving import serve_launch
    from spbench._model.flags import parse_values
    from spbench._planning.serving_options import SERVE
    from spbench._ui.progress import ProgressDisplay

    given = {
        **{"nthreads": nthreads, "param": param, "batch_size": batch_size, "queue": queue},
        **{"wait": wait, "pin": pin, "pin_cpus": pin_cpus, "transport": transport},
        **{"listen": listen, "connect": connect, "brokers": brokers, "topics": topics},
        "kafka_config": kafka_config,
    }
    with ProgressDisplay(quiet=True) as display:
        launch = serve_launch(bench, parse_values(given, SERVE), display)
    for warning in launch.run(None).stderr.decode(errors="replace").split("Warning: ")[1:]:
        warnings.warn(warning.strip(), stacklevel=2)
