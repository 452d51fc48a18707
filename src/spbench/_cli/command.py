"""Click commands whose flags take one dash or two, and are parsed as `spbench.run`'s are."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from spbench._cli.help_sections import in_sections
from spbench._model.flags import Flag, parse_values
from spbench._util.errors import UsageError, suggest

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Given = dict[str, Any]


class _Option(click.Option):
    def __init__(self, flag: Flag, hidden: bool) -> None:
        spellings = [dashes + name for name in flag.names for dashes in ("-", "--")]
        # Every value is collected, so that a repeated flag is refused and not silently dropped.
        takes_value = flag.metavar is not None
        super().__init__(
            [*spellings, flag.key],
            is_flag=None if takes_value else True,
            multiple=takes_value,
            hidden=hidden,
        )
        self.flag, self.help = flag, flag.help

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from spbench._cli.flag_values import completions

        return completions(self.flag, ctx.params, incomplete)


class _Argument(click.Argument):
    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        return [CompletionItem(incomplete, "file")]


def shown_flags(command: click.Command) -> list[Flag]:
    return [each.flag for each in command.params if isinstance(each, _Option) and not each.hidden]


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, flags in in_sections(shown_flags(self)).items():
            with formatter.section(title):
                formatter.write_dl([(flag.usage, flag.help) for flag in flags], col_max=24)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        """Offers each flag with as many dashes as have been typed."""
        found = super().shell_complete(ctx, incomplete)
        return [
            each for each in found if each.value.startswith("--") == incomplete.startswith("--")
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would read a mistyped `-duraton` as `-d -u -r ...`, so names are checked here."""
        if ctx.resilient_parsing:  # A shell is asking for completions of an unfinished line.
            return super().parse_args(ctx, args)
        known = self.get_params(ctx)
        options = {name: each for each in known for name in each.opts if name.startswith("-")}
        arguments = sum(isinstance(each, click.Argument) for each in known)
        needed = sum(isinstance(each, click.Argument) and each.required for each in known)
        words, previous, passed = deque(args), "", []
        while words:
            passed.append(word := words.popleft())
            name, equals, _ = word.partition("=")
            if arguments and word == "--":  # What follows may be a label that starts with a dash.
                break
            if arguments and not word.startswith("-"):
                arguments, needed = arguments - 1, max(needed - 1, 0)
                continue
            if (option := options.get(name)) is None:
                raise UsageError(self._unknown(word, previous, options))
            previous = name
            if option.multiple and not equals:
                if not words or words[0] in options:
                    raise UsageError(f"{name} needs a value. See `spbench {self.name} --help`.")
                passed.append(words.popleft())
            # Click has no flag with several values, so it gets the flag again for each.
            several = isinstance(option, _Option) and option.flag.variadic and not needed
            while several and words and not re.match(r"--?[a-zA-Z]", words[0]):
                passed += [name, words.popleft()]
        return super().parse_args(ctx, [*passed, *words])

    def _unknown(self, word: str, previous: str, options: dict[str, click.Parameter]) -> str:
        see_help = f"See `spbench {self.name} --help`."
        if word.startswith("-"):
            name = word.partition("=")[0]
            single = [each for each in options if not each.startswith("--")]
            hint = suggest("-" + name.lstrip("-"), single, see_help)
            return f"{self.name} has no flag {name}. {hint}"
        after = f" after {previous}" if previous else ""
        return (
            f"'{word}'{after} belongs to no flag. Quote globs, and join lists by commas. {see_help}"
        )


def command(
    name: str,
    shown: Sequence[Flag],
    arguments: Sequence[str] = (),
    hidden: Sequence[Flag] = (),
    optional_arguments: Sequence[str] = (),
) -> Callable[[Callable[[Given], int]], click.Command]:
    """The function gets the arguments, and the flags that were given, still as text. It returns the
    exit code. `hidden` flags are left out of the help."""
    flags = [*shown, *hidden]

    def decorate(function: Callable[[Given], int]) -> click.Command:
        def call(**found: tuple[str, ...] | bool) -> int:
            given: Given = {each: found[each] for each in (*arguments, *optional_arguments)}
            for flag in flags:
                value = found[flag.key]
                if isinstance(value, tuple) and value and not flag.repeatable:
                    if len(set(value)) > 1:
                        raise UsageError(f"-{flag.names[0]} is given twice. Give it once.")
                    given[flag.key] = value[0]
                elif value:
                    given[flag.key] = value
            return function(given)

        params: list[click.Parameter] = [_Option(flag, flag in hidden) for flag in flags]
        params += [_Argument([each]) for each in arguments]
        params += [_Argument([each], required=False) for each in optional_arguments]
        return _Command(name, callback=call, params=params, help=function.__doc__)

    return decorate


def parsed_command(
    name: str,
    flags: Sequence[Flag],
    required: Sequence[Flag] = (),
    arguments: Sequence[str] = (),
    hidden: Sequence[Flag] = (),
) -> Callable[[Callable[..., int]], click.Command]:
    """The function gets the arguments, and the flags that were given, parsed, by keyword."""
    every = [*required, *flags]

    def decorate(function: Callable[..., int]) -> click.Command:
        def call(given: Given) -> int:
            for flag in required:
                if flag.key not in given:
                    raise UsageError(f"{name} needs -{flag.names[0]}. See `spbench {name} --help`.")
            positional = {each: given.pop(each) for each in arguments}
            return function(**positional, **parse_values(given, [*every, *hidden]))

        call.__doc__ = function.__doc__
        return command(name, every, arguments, hidden)(call)

    return decorate
