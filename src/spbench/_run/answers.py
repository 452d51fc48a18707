"""The part of -test-result that holds a reference run against a generated input's known answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spbench._inputs.catalog import InputClass
from spbench._inputs.workshop import ANSWERS
from spbench._registry import registry
from spbench._run.protocol import Job
from spbench._run.verdict import Verdict
from spbench._spec.run_spec import RunSpec


def _answers_of(spec: RunSpec) -> Path | None:
    is_class = spec.input in registry().applications[spec.app].inputs
    place = InputClass(spec.app, spec.input).place() if is_class else None
    return place / ANSWERS if place and (place / ANSWERS).exists() else None


@contextmanager
def known_answers(spec: RunSpec, job: Job) -> Iterator[Callable[[], Verdict]]:
    """Makes `job` write its table, and yields what judges that once the job has run.

    The answers are those of the default parameters. With others, or with no answers, all is well.
    """
    application = registry().applications[spec.app]
    answers = _answers_of(spec)
    if answers is None or spec.changed_params:
        yield lambda: Verdict("ok")
        return

    from spbench._inputs.makers import find_fault

    with TemporaryDirectory(prefix="spbench-") as folder:
        table = Path(folder, "table.csv")
        job["table_path" if application.writes_video else "output_path"] = str(table)

        def judge() -> Verdict:
            recipe = InputClass(spec.app, spec.input).recipe
            fault = find_fault(recipe, answers, table, spec.items or 0)
            return Verdict("wrong_output", fault) if fault else Verdict("ok")

        yield judge
