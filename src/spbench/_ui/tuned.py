"""What `tune` prints."""

from collections.abc import Iterator, Sequence

from spbench._experiments.sweep import titles_of
from spbench._experiments.tune.tasks import Request, Task
from spbench._experiments.tune.tuner import Choice
from spbench._model.columns import Row
from spbench._model.warnings import DISTURBED, RATE_NOT_SUSTAINED
from spbench._planning.command_line import as_typed
from spbench._planning.rows import setting_columns
from spbench._ui.progress import say
from spbench._ui.run_report import RunReport
from spbench._ui.tables import print_json, print_table
from spbench._util.numbers import figure

_SETTINGS = ("nthreads", "batch_size", "queue", "wait")
_FIGURES = {
    "throughput": "items/s",
    "response_p99_ms": "response\np99 ms",
    "output_delay_p99_ms": "output delay\np99 ms",
    "cpu_percent": "CPU %",
}


class ProbeReport(RunReport):
    """The line of a paced probe also has the figures that the probe is judged by."""

    def _more_figures(self, row: Row) -> str:
        if row["response_p99_ms"] is None:
            return ""
        figures = f", p99 {figure(row['response_p99_ms'])} ms, CPU {figure(row['cpu_percent'])}%"
        return figures + ", fell behind" * RATE_NOT_SUSTAINED.is_in(row)


def _ranges(task: Task) -> dict[str, str]:
    """The values of each setting that is searched or fixed, as they would be typed."""
    ranges = {key: as_typed(each) for key, each in task.space.ranges().items() if each}
    counts = task.space.nthreads
    if len(counts) > 2 and counts[-1] - counts[0] == len(counts) - 1:
        ranges["nthreads"] = f"{counts[0]}:{counts[-1]}"
    return ranges


def planned_rows(request: Request) -> Iterator[Row]:
    """A row for each task, in which the settings that are searched are empty."""
    for task in request.tasks:
        searched = [key for key, each in task.space.ranges().items() if each]
        row = setting_columns(task.spec) | dict.fromkeys(searched)
        row |= {"duration_s": task.options.get("duration"), "configurations": len(task.space)}
        words = (f"-{key.replace('_', '-')} {text}" for key, text in _ranges(task).items())
        yield row | {"ranges": " ".join(words)}


def print_tasks(request: Request, as_json: bool) -> None:
    for notice in request.plan.notices:
        say(notice)
    if as_json:
        print_json(planned_rows(request))
        return
    titles = titles_of(request.plan.configurations, with_nthreads=False)
    for task, title, row in zip(request.tasks, titles, planned_rows(request), strict=True):
        goal, count = "cheapest" if task.demand else "fastest", len(task.space)
        among = f"{count:,} configuration{'s' * (count > 1)}"
        print(f"{title}: the {goal} of {among}  {row['ranges']}".rstrip())


def print_choices(groups: Sequence[Sequence[Choice]]) -> None:
    """A line for each task, and the command of the best in each group that met its goal."""
    choices = [each for group in groups for each in group]
    figures = [key for key in _FIGURES if any(x.row[key] is not None for x in choices)]
    lines = []
    for choice in choices:
        row = choice.row
        settings = ["-" if row[key] is None else str(row[key]) for key in _SETTINGS]
        counts = map(figure, (row["probes"], row["configurations"]))
        met = "yes" if row["meets_goal"] else "no"
        lines.append(
            [choice.title, *settings, *(figure(row[key]) for key in figures), met, *counts]
        )
    headers = ["benchmark", *_SETTINGS, *(_FIGURES[key] for key in figures)]
    print_table([*headers, "meets\ngoal", "runs", "configurations"], lines)
    if commands := [x[-1].row["command"] for x in groups if x[-1].row["meets_goal"]]:
        print("", *commands, sep="\n", flush=True)


def warnings_of(groups: Sequence[Sequence[Choice]]) -> Iterator[str]:
    """The warnings of each best run, and what kept the alternatives to it from the goal."""
    for *others, best in groups:
        if best.row["meets_goal"]:
            missed = (x for x in others if not x.row["meets_goal"] and not x.broke)
            yield from (f"{each.title}: {each.row['obstacle']}" for each in missed)
            kept = (each for each in best.record.warnings if each.code != DISTURBED.code)
            yield from (f"{best.title}: {message} [{code}]" for code, message in kept)


def errors_of(groups: Sequence[Sequence[Choice]]) -> list[str]:
    """The tasks whose runs failed, and all those of a group in which none met the goal."""
    return [
        f"{each.title}: {each.row['obstacle']}"
        for group in groups
        for each in group
        if each.broke or not group[-1].row["meets_goal"]
    ]
