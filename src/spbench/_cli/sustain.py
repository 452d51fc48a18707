from spbench._cli.command import Given, command
from spbench._planning.options import EXEC, MAX_OUTPUT_DELAY, MAX_P99

_RATES = ("frequency", "freq_pattern")


@command(
    "sustain",
    [
        MAX_P99,
        MAX_OUTPUT_DELAY,
        *(flag for flag in EXEC if flag.key not in _RATES),
    ],
    hidden=[flag for flag in EXEC if flag.key in _RATES],
)
def sustain(given: Given) -> int:
    """Find the highest rate at which the backlog does not grow.

    The backlog is the items that have arrived and are still unread. sustain takes exec's flags, and
    tries one rate after another. Each try is stored as a run. It lasts 2 s, or longer for a slow
    pipeline, unless -duration or -items says otherwise. With -repeat, a rate must hold every time.

    \b
      spbench sustain -bench 'bzip2_*_farm' -nthreads 2 -max-p99 500
    """
    from spbench._api.running import sustain_rows
    from spbench._ui import sustained
    from spbench._ui.tables import print_json

    as_json = given.pop("json", False)
    rows = []
    try:
        for row in sustain_rows(given):
            rows.append(row)
            if as_json:
                print_json([row])
    finally:  # The rates that were found are printed even after Ctrl-C.
        if rows and not as_json:
            sustained.print_rates(rows)
    return sustained.say_problems(rows)
