"""The errors that reach users as one message, with no traceback."""

from collections.abc import Iterable


class SpbenchError(Exception):
    """Something could not be done, such as a build. The command exits with 1."""

    _exit_code = 1


class UsageError(SpbenchError, ValueError):
    """An option or an input is at fault. The command exits with 2."""

    _exit_code = 2


def suggest(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """A sentence that offers the nearest known name. Failing that, `otherwise` or all names."""
    import difflib  # Every command imports this module, and only a mistake needs difflib.

    names = {each.lower(): each for each in known}
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]}?"
    return f"Choose from: {', '.join(names.values())}." if otherwise is None else otherwise


def describe(error: OSError) -> str:
    """The operating system's message for the error, without its number."""
    return error.strerror or str(error)
