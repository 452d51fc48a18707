"""The runs of one benchmark on one input: what it refuses, and the defaults that it fills in."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from spbench._catalog.built_in import built_in
from spbench._catalog.inputs import check_input, check_path_param, split_compressed
from spbench._model import params
from spbench._model.flags import Options
from spbench._model.rates import Relative
from spbench._model.registry import Benchmark
from spbench._model.run_spec import SETTINGS, RunSpec
from spbench._planning import programs, windows
from spbench._planning.options import PARAM_SWITCHES
from spbench._util.errors import UsageError
from spbench._util.values import Auto

# The other flags give their fields their values as they are.
_PLANNED = ("input", "nthreads", "params", "sources")
_FIELDS = {x.key: name for name, x in SETTINGS.items() if x.spellings and name not in _PLANNED}
_PARAMS = RunSpec._fields.index("params")


class StreamPlan:
    """Raises UsageError for a flag that the benchmark cannot honour, or an input that is wrong.

    `flows` has the whole options of each flow. `missing` says why the benchmark cannot be built.
    """

    def __init__(
        self,
        benchmark: Benchmark,
        flows: Sequence[Options],
        nthreads: Sequence[int],
        missing: str | None,
    ) -> None:
        flows = [each | {"pin": True} if each.get("pin_cpus") else each for each in flows]
        flows = [programs.with_defaults(benchmark, each) for each in flows]
        self._benchmark, self._options, self._missing = benchmark, flows[0], missing
        application = benchmark.application
        name, compressed = split_compressed(application, self._options["input"][0])
        name = check_input(benchmark.app, name)
        self._declared = benchmark.params_for(name)
        self._generated = application.generates(name)
        # A switch such as -d, or the suffix of a compressed class, sets a parameter to true.
        packed = application.compressed_input
        self._switches = [
            flag
            for flag in PARAM_SWITCHES
            if self._options.get(flag.key) or (compressed and packed and packed.param == flag.key)
        ]
        for flag in self._switches:
            if flag.key not in self._declared:
                raise UsageError(f"-{flag.names[-1]}: {benchmark.app} has nothing to {flag.key}.")
        _check_honoured(benchmark, self._options)
        if any(each.get("workers") for each in flows):
            _check_takes_workers(benchmark)
        if "chain" not in application.forms and any(x.get("sample", 1) > 1 for x in flows):
            raise UsageError(
                f"-sample: {benchmark.app} is a query, whose latency is that of its results and "
                "not of its batches. Larger batches lower the harness's cost there."
            )
        self.input = name, bool(self._switches)
        self._defaults = params.defaults(self._declared)
        self._texts: dict[tuple[str, str], str] = {}
        # Joining the fields round the parameters is several times as quick as `_replace`.
        specs = [_specify(benchmark, name, options, n) for options in flows for n in nthreads]
        _check_rate_files(specs)
        self._fields = [(spec[:_PARAMS], spec[_PARAMS + 1 :]) for spec in specs]

    def specify(self, given: Mapping[str, object]) -> list[RunSpec]:
        """A run for each flow and thread count. Raises UsageError for a wrong parameter."""
        resolved = self._defaults.copy()
        for name, value in given.items():
            key = name, value if isinstance(value, str) else repr(value)
            if (text := self._texts.get(key)) is None:
                text = self._texts[key] = self._text(name, value)
            resolved[name] = text
        for flag in self._switches:
            if flag.key in given and resolved[flag.key] != "true":
                both = f"-{flag.names[-1]} contradicts -param {flag.key}=false"
                raise UsageError(f"{both}. Give one of them.")
            resolved[flag.key] = "true"
        windows.keep_given_sources(resolved, given)
        windows.check_query(self._benchmark, resolved, given, self._generated)
        for rule in self._benchmark.adapter.refuses:
            if _has(self._options, rule.flags) and _has(
                {x: resolved[x] for x in given}, rule.params
            ):
                raise UsageError(rule.message)
        if self._missing:
            raise UsageError(self._missing)
        return [RunSpec._make((*before, resolved, *after)) for before, after in self._fields]

    def _text(self, name: str, value: object) -> str:
        """The parameter's value in its one spelling."""
        benchmark = self._benchmark
        text = params.resolve(self._declared, {name: value}, benchmark.name)[name]
        declared = self._declared[name]
        policy = declared.wait if name in benchmark.adapter.params else ""
        if policy and self._options.get("wait") != policy:
            cause = f"-param {name} is for -wait {policy}"
            raise UsageError(f"{cause}, and would do nothing without it.")
        if declared.is_path and name in benchmark.application.params and not self._missing:
            return check_path_param(benchmark.app, name, declared, text)
        return text


def _check_rate_files(specs: Sequence[RunSpec]) -> None:
    """A fault in a file is reported before anything is built."""
    patterned = (x for x in specs if x.freq_pattern or x.batch_pattern or x.relative_rate)
    files = {(x, spec.rate_column) for spec in patterned for x in spec.shapes() if x[0] == "/"}
    if not files and specs and specs[0].rate_column and not specs[0].source:
        raise UsageError("-rate-column needs a -freq-pattern or -batch-pattern from a CSV file.")
    for file, column in files:
        from spbench._model.rate_file import read_rate_file

        read_rate_file(Path(file), column)


def _has(given: Mapping[str, object], wanted: Mapping[str, str]) -> bool:
    return all(key in given and fnmatchcase(str(given[key]), x) for key, x in wanted.items())


def _check_honoured(benchmark: Benchmark, options: Options) -> None:
    adapter, queue, wait = benchmark.adapter, options.get("queue"), options.get("wait")
    who = benchmark.name if adapter.own else f"the {benchmark.ppi} PPI"
    hint = " Its benchmark.yaml says which flags it honours." if adapter.own else ""
    if adapter.is_classic and (queue or wait):
        flag = "-queue" if queue else "-wait"
        raise UsageError(f"{flag}: {who} is a classic benchmark, whose own source decides that.")
    if adapter.backend == "mpi" and not benchmark.application.serialises:
        raise UsageError(
            f"{benchmark.name}: {benchmark.app} does not serialise its batches, so they cannot go "
            f"to another rank. `spbench list -ppi {benchmark.ppi}` has those that do."
        )
    for rule in adapter.refuses:
        if not rule.params and _has(options, rule.flags):
            raise UsageError(rule.message)
    if queue and adapter.queue is None:
        raise UsageError(f"-queue {queue}: {who} has no queues, so run it without the flag.{hint}")
    if wait and wait not in adapter.waits:
        remedy = f"Choose from: {', '.join(adapter.waits)}." if adapter.waits else "Leave it out."
        raise UsageError(f"-wait {wait}: {who} has no such policy. {remedy}{hint}")
    if options.get("pin") and not adapter.pins:
        raise UsageError(f"-pin: {who} does not pin its threads.{hint}")
    if options.get("user_arg") and not adapter.own:
        raise UsageError(f"-user-arg: {who} reads no arguments. See `spbench list -params`.")


def _check_takes_workers(benchmark: Benchmark) -> None:
    """The operators' names are checked by the session, since only the plug-in knows them."""
    adapter = benchmark.adapter
    if benchmark.pattern in adapter.workers:
        return
    able = (f"{x.ppi}_{each}" for x in built_in().adapters.values() for each in x.workers)
    fix = f"Use one of these: {', '.join(able)}."
    if "chain" not in benchmark.application.forms:
        cause, fix = f"{benchmark.app} is a query, and not a chain of stages", "Use -nthreads."
    elif adapter.is_classic:
        cause = f"{benchmark.name} is a classic benchmark, whose own source decides that"
    elif adapter.own:
        cause = f"{benchmark.name} does not give each operator its own number of workers"
        fix = f"If its source does, add `workers: [{benchmark.pattern}]` to its benchmark.yaml."
    elif adapter.workers:
        cause = "only a pattern with a farm for each operator can give each its own number"
    else:
        cause = f"the {benchmark.ppi} PPI has no workers that belong to one operator"
    raise UsageError(f"-workers: {cause}. {fix}")


def _specify(benchmark: Benchmark, input_name: str, options: Options, nthreads: int) -> RunSpec:
    """The run for those options, but for its parameters."""
    adapter, application = benchmark.adapter, benchmark.application
    fields = {_FIELDS[key]: value for key, value in options.items() if key in _FIELDS}
    for name in ("frequency", "freq_pattern"):
        if isinstance(fields.get(name), Relative):
            fields["relative_rate"] = fields.pop(name).text
    if output := fields.get("output"):  # A final slash stays, since it says that this is a folder.
        fields["output"] = str(Path(output).absolute()) + "/" * output.endswith("/")

    size, pattern = fields.get("batch_size"), fields.get("batch_pattern")
    if not (size or pattern):
        if "batch_interval_s" in fields:
            fields["batch_cap"] = application.interval_batch_cap
        else:
            size = Auto(None) if adapter.batches_by_itself else 1
    if isinstance(size, Auto):
        fields["batch_cap"], size = size.cap or application.auto_batch_cap, "auto"
    fields["batch_size"] = size

    queue = adapter.queue
    if queue and adapter.queries:
        largest = pattern.max if pattern else fields.get("batch_cap", fields["batch_size"])
        queue = windows.default_queue(queue, largest)
    if adapter.runs_a_program and not adapter.program:
        fields["program_folder"] = str(Path.cwd())
    usual: Options = {"queue": queue, "wait": next(iter(adapter.waits), None)}
    naming = benchmark.name, benchmark.app, benchmark.ppi, benchmark.pattern, input_name
    return RunSpec(*naming, nthreads, **(usual | fields))
