"""The part of -test-result that holds a reference run against an input's known answers."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spbench._inputs.catalog import InputClass
from spbench._inputs.recipes import Registered
from spbench._inputs.workshop import ANSWERS
from spbench._registry import registry
from spbench._run.job import reference_spec
from spbench._run.protocol import StreamJob
from spbench._run.verdict import Verdict
from spbench._spec.run_spec import RunSpec


def _answers_of(spec: RunSpec) -> Path | None:
    is_class = spec.input in registry().applications[spec.app].inputs
    place = InputClass(spec.app, spec.input).place() if is_class else None
    return place / ANSWERS if place and (place / ANSWERS).exists() else None


def _own_params(spec: RunSpec) -> str:
    """Those of the application that are not at their defaults. A PPI's change no answer."""
    return reference_spec(spec, 0).changed_params


def _md5_of(spec: RunSpec) -> str | None:
    """It is that of one pass over the input, whether that compresses or decompresses."""
    recipe = registry().applications[spec.app].inputs.get(spec.input)
    usual = _own_params(spec) in ("", "decompress=true")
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


def _judge_table(spec: RunSpec, table: Path, answers: Path, items: int) -> Verdict:
    from spbench._inputs.makers import find_fault

    fault = find_fault(InputClass(spec.app, spec.input).recipe, answers, table, items)
    return Verdict("wrong_output", fault) if fault else Verdict("ok")


@contextmanager
def known_answers(spec: RunSpec, job: StreamJob) -> Iterator[Callable[[], Verdict]]:
    """Makes the `job` of its reference run write a file, and yields what then judges that.

    The answers are those of the default parameters. With others, or with no answers, all is well.
    """
    md5, answers = _md5_of(spec), None if _own_params(spec) else _answers_of(spec)
    if not md5 and not answers:
        yield lambda: Verdict("ok")
        return
    with TemporaryDirectory(prefix="spbench-") as folder:
        file = Path(folder, "output.csv")
        writes_video = registry().applications[spec.app].writes_video
        job["table_path" if writes_video else "output_path"] = str(file)
        if answers:
            yield lambda: _judge_table(spec, file, answers, job["items"] or 0)
        elif md5:
            yield lambda: _judge_md5(spec, file, md5)
