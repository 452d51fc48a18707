from dataclasses import replace

from spbench._cli.command import Given, command
from spbench._planning.options import EXEC, EXEC_BY_KEY, MAX_OUTPUT_DELAY, MAX_P99
from spbench._util import paths

_HELP = {
    "frequency": "The rate to hold, in items per second [none: find the fastest].",
    "nthreads": "The thread counts to search [1 to the number of cores].",
    "batch_size": "The sizes to search [1,4,16... up to the application's cap, and auto].",
    "queue": "The queue lengths to search [1,4,16,64,256, or longer ones for a query].",
    "wait": "The wait policies to search [block,spin].",
    "repeat": "The number of further runs that confirm the chosen settings [2].",
    "print": "Show the ranges that would be searched, and make no run.",
}
_RATE, *_OTHERS = (replace(EXEC_BY_KEY[key], help=text) for key, text in _HELP.items())


@command(
    "tune",
    [_RATE, MAX_P99, MAX_OUTPUT_DELAY, *_OTHERS]
    + [flag for flag in EXEC if flag.key not in (*_HELP, "source")],
    hidden=[EXEC_BY_KEY["source"]],
)
def tune(given: Given) -> int:
    """Find the cheapest settings that hold a rate, or else the fastest.

    tune searches the number of threads, the batch size, the queue length and the wait policy. To
    fix one of them, give its flag a single value. The cheapest settings have the fewest threads,
    and then the least CPU time. tune takes exec's flags, stores every run that it tries, and prints
    the exec command of its choice. The exit code is 1 if nothing meets the goal.

    \b
      spbench tune -bench synthetic_threads_farm -param work_us=5
      spbench tune -bench synthetic_threads_farm -param sleep_us=1000 -frequency 2000 \\
        -max-p99 10 -nthreads 1:8 -batch-size 1,4,16
    """
    from spbench._experiments.tune.tasks import parse_request
    from spbench._experiments.tune.tuner import in_groups, tune_each
    from spbench._ui import tuned
    from spbench._ui.progress import say
    from spbench._ui.tables import print_json

    request = parse_request(given)
    quiet, as_json = (request.options.get(key, False) for key in ("quiet", "json"))
    if request.options.get("print"):
        tuned.print_tasks(request, as_json)
        return 0
    choices = []
    try:
        with tuned.ProbeReport(quiet, as_json) as report:
            results = paths.results(request.options.get("results"))
            for choice in tune_each(request, results, report):
                choices.append(choice)
    finally:  # The choices that were made are printed even after Ctrl-C.
        groups = in_groups(choices)
        if as_json:
            print_json(each.row for group in groups for each in group)
        elif choices:
            tuned.print_choices(groups)
    for warning in tuned.warnings_of(groups):
        say(f"Warning: {warning}")
    for error in (errors := tuned.errors_of(groups)):
        say(f"Error: {error}")
    return 1 if errors else 0
