"""Another checkout of spbench, which may be an older release, as one side of paired runs."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from spbench._catalog.registry import registry
from spbench._execution.input_watch import InputWatch
from spbench._execution.redo import Run
from spbench._execution.session import store_record
from spbench._experiments.own_side import holds_own
from spbench._model.columns import COLUMNS, RUN_COLUMNS, Row
from spbench._model.observer import Observer
from spbench._model.recipes import Registered
from spbench._model.record import Record
from spbench._planning.options import EXEC_BY_KEY
from spbench._results import layout
from spbench._results.read import columns_from_spec, run_folders
from spbench._results.store import Store
from spbench._util import values
from spbench._util.errors import UsageError

_POLL_S = 0.25
_FIGURES = [column.name for column in COLUMNS if column.measure]


def is_checkout(side: object) -> bool:
    launcher = Path(str(side)).expanduser() / "spbench"
    return launcher.is_file() and os.access(launcher, os.X_OK)


def _words(options: Mapping[str, object]) -> list[str]:
    """`exec`'s flags for options that may have come from Python."""
    known = EXEC_BY_KEY
    words = []
    for key, value in options.items():
        flag = f"-{known[key].names[0]}"
        if known[key].metavar is None:
            words += [flag] if known[key].parse(value) else []
        elif key == "source":
            for each in values.settings(value):
                own = shlex.join(f"{name}={_text(setting)}" for name, setting in each.items())
                words.append(f"{flag}={own}")
        elif key == "workers":
            words += [f"{flag}={spelled}"] if (spelled := known[key].parse(value)) else []
        elif known[key].variadic:
            words += [f"{flag}={each}" for each in values.texts(value)]
        elif isinstance(value, Mapping):
            words += [f"{flag}={name}={_text(each)}" for name, each in value.items()]
        elif key == "executor":
            words.append(f"{flag}={shlex.join(values.command(value))}")
        else:
            words.append(f"{flag}={_text(value)}")
    return words


def _text(value: object) -> str:
    return value if isinstance(value, str) else ",".join(map(str, values.parts(value)))


def _users_files(spec: Row) -> Iterator[Path]:
    """The files and folders that a planned run names. A checkout prepares its classes itself."""
    application = registry().applications.get(spec["app"])
    for part in spec.get("sources") or [spec]:
        named = [part["input"]]
        if application:
            if isinstance(recipe := application.inputs.get(part["input"]), Registered):
                named.append(recipe.path)
            declared = application.params
            named += [
                x for key, x in part["params"].items() if key in declared and declared[key].is_path
            ]
        yield from (Path(each) for each in named if each.startswith("/"))


def _amend(folder: Path, final: Path, changes: Row) -> None:
    """Changes the row of a run that is not stored yet, and the row of each of its sources."""
    for file in folder.rglob(layout.RUN_FILE):
        document = json.loads(file.read_bytes())
        run_dir = final / file.parent.relative_to(folder)
        document["summary"] |= changes | {"run_dir": str(run_dir)}
        with file.open("w") as opened:
            opened.write(f"{json.dumps(document, indent=1)}\n")
            opened.flush()
            os.fsync(opened.fileno())


class Checkout:
    """The checkout writes each run to a hidden folder, where it stays until its row is final."""

    def __init__(
        self, folder: object, options: Mapping[str, object], results: Path, observer: Observer
    ) -> None:
        """Raises UsageError if the checkout can make no such plan."""
        self._folder = Path(str(folder)).expanduser().absolute()
        self._options, self._observer, self._store = options, observer, Store(results)
        # Later runs are given the split that -workers auto found in a configuration's first run.
        self._splits: dict[tuple[str, int], Row] = {}
        observer.begin(f"Asking {self._folder} for its plan")
        planned, said = self._exec({"print": True}, lambda: False)
        if not planned:
            raise UsageError(f"in {self._folder}: {said}")
        observer.end(f"{len(planned)} configuration{'s' * (len(planned) > 1)}")
        # An old checkout does not print these columns.
        self.planned = [each | columns_from_spec(each["spec"]) for each in planned]
        read = {path: None for each in planned for path in _users_files(each["spec"])}
        outputs = (Path(x) for each in planned if (x := each["spec"].get("output")))
        self.watch = InputWatch(read, [results, *outputs], observer)

    def _exec(
        self, more: Mapping[str, object], interrupted: Callable[[], bool]
    ) -> tuple[list[Row], str]:
        """The rows that the checkout's own `exec` prints, and the cause of any failure."""
        options = {**self._options, **more, "json": True, "quiet": True}
        home = {"SPBENCH_HOME": str(self._folder)} if holds_own(self._folder) else {}
        with subprocess.Popen(
            [str(self._folder / "spbench"), "exec", *_words(options)],
            env=os.environ | home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process:
            try:
                while process.returncode is None and not interrupted():
                    with suppress(subprocess.TimeoutExpired):
                        out, said = process.communicate(timeout=_POLL_S)
            finally:
                if process.returncode is None:
                    process.terminate()  # The other spbench takes this as Ctrl-C.
                    out, said = process.communicate()
        rows = [dict.fromkeys(RUN_COLUMNS) | json.loads(line) for line in out.splitlines()]
        _, found, error = said.partition("Error: ")
        cause = " ".join((error if found else said).split())[:1000]
        return rows, cause or f"exit code {process.returncode}"

    def run_of(self, settings: Row, title: str) -> Run:
        """A run of one of the planned configurations."""
        read = list(_users_files(settings["spec"]))
        # The name is not that of a draft, which readers would report after a minute.
        hidden = self._store.folder / f".spbench-{os.urandom(6).hex()}.paired"
        chosen = {key: settings[key] for key in ("benchmark", "nthreads")} | {"results": hidden}
        configuration = settings["benchmark"], settings["nthreads"]

        def make(interrupted: Callable[[], bool]) -> Record:
            if change := self.watch.before_run(read):
                raise UsageError(f"{change}.")
            rows, said = self._exec(chosen | self._splits.get(configuration, {}), interrupted)
            if rows and rows[0]["workers"] and rows[0]["status"] == "ok":
                self._splits[configuration] = {"workers": rows[0]["workers"]}
            failure = {"status": "failed", "error": f"in {self._folder}: {said}"}
            row = rows[0] if rows else settings | failure
            if row["status"] != "interrupted" and (change := self.watch.after_run(read)):
                row |= dict.fromkeys(_FIGURES) | {"status": "failed", "error": change}
            return Record(row)

        def store(record: Record) -> None:
            if hidden.is_dir():
                store_record(record, self._store, self._observer, lambda x: self._move(hidden, x))
            self._observer.recorded(record)

        return Run(title, make, store)

    def _move(self, hidden: Path, record: Record) -> None:
        row, changes = record.row, {}
        if row["redone"]:
            changes["redone"] = True
        if row["error"] and row["error"] == self.watch.last_change:
            changes |= {key: row[key] for key in ("status", "error", *_FIGURES)}
        for folder in run_folders(hidden):
            _amend(folder, final := self._store.folder / folder.name, changes)
            row |= {"run_id": folder.name, "run_dir": str(folder.rename(final))}
        shutil.rmtree(hidden, ignore_errors=True)
