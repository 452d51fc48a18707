"""The part of -test-result that compares a reference run with an input's known answers."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spbench._catalog.inputs import input_class
from spbench._execution.backends.protocol import StreamJob
from spbench._execution.verdict import Verdict
from spbench._inputs.generators.generator_context import ANSWERS
from spbench._inputs.input_class import InputClass
from spbench._model import params
from spbench._model.recipes import Registered
from spbench._model.registry import Application
from spbench._model.run_spec import RunSpec


def _answers_of(entry: InputClass) -> Path | None:
    """The file of known answers beside a generated class, if there is one."""
    place = entry.place() if entry.name in entry.application.inputs else None
    return place / ANSWERS if place and (place / ANSWERS).exists() else None


def _changed_params(spec: RunSpec, application: Application) -> set[str]:
    """The application's changed parameters. The parameters of a PPI change no answer."""
    usual = params.defaults(application.params_for(spec.input))
    return {name for name in application.params if spec.params.get(name) != usual.get(name)}


def _md5_of(spec: RunSpec, application: Application) -> str | None:
    """A registered MD5 is that of one pass over the input, whether that is compressed or not."""
    recipe, packed = application.inputs.get(spec.input), application.compressed_input
    allowed = {packed.param} if packed and application.reads_compressed(spec.params) else set()
    usual = _changed_params(spec, application) <= allowed
    one_pass = not spec.items and not spec.duration_s
    return recipe.md5 if isinstance(recipe, Registered) and usual and one_pass else None


def _judge_md5(spec: RunSpec, output: Path, expected: str) -> Verdict:
    with output.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if found == expected:
        return Verdict("ok")
    return Verdict(
        "wrong_output",
        f"the output's MD5 is {found}, and {spec.input} was registered with {expected}",
    )


def _judge_table(entry: InputClass, table: Path, answers: Path, items: int) -> Verdict:
    from spbench._inputs.generators.dispatch import find_fault

    fault = find_fault(entry.recipe, answers, table, items)
    return Verdict("wrong_output", fault) if fault else Verdict("ok")


@contextmanager
def known_answers(spec: RunSpec, job: StreamJob) -> Iterator[Callable[[], Verdict]]:
    """Makes the reference run's `job` write a file, and yields a function that judges the file.

    The answers are those of the default parameters. With others, or no answers, any file passes.
    """
    entry = input_class(spec.app, spec.input)
    md5 = _md5_of(spec, entry.application)
    answers = None if _changed_params(spec, entry.application) else _answers_of(entry)
    if not md5 and not answers:
        yield lambda: Verdict("ok")
        return
    with TemporaryDirectory(prefix="spbench-") as folder:
        file = Path(folder, "output.csv")
        job["table_path" if entry.application.writes_video else "output_path"] = str(file)
        if answers:
            yield lambda: _judge_table(entry, file, answers, job["items"] or 0)
        elif md5:
            yield lambda: _judge_md5(spec, file, md5)
