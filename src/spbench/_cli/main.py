"""The `spbench` command, and the exit code for each way of ending."""

import gc
import io
import os
import signal
import sys
import warnings
from typing import NoReturn

import click

from spbench._cli.campaign import campaign
from spbench._cli.clean import clean
from spbench._cli.compare import compare
from spbench._cli.compile import compile_
from spbench._cli.completion import VARIABLE, completion
from spbench._cli.delete import delete, delete_app, delete_input, rename, reset_op
from spbench._cli.demo import demo
from spbench._cli.doctor import doctor
from spbench._cli.download_inputs import download_inputs
from spbench._cli.edit import configure, edit, edit_op, global_config, update
from spbench._cli.exec import exec_
from spbench._cli.explain import explain
from spbench._cli.export import export
from spbench._cli.history import history
from spbench._cli.install import install
from spbench._cli.list import list_
from spbench._cli.list_inputs import list_inputs
from spbench._cli.list_parts import list_apps, list_op
from spbench._cli.new import import_, new, new_app, new_input
from spbench._cli.pace import pace
from spbench._cli.plot import plot
from spbench._cli.programs import records, serve
from spbench._cli.report import report
from spbench._cli.sustain import sustain
from spbench._cli.tune import tune
from spbench._cli.version import version
from spbench._ui.progress import say
from spbench._util.errors import SpbenchError, UsageError, describe, suggest
from spbench._version import __version__

SECTIONS = {
    "Main commands": (
        demo,
        exec_,
        explain,
        list_,
        plot,
        report,
        campaign,
        sustain,
        tune,
        compare,
        history,
        export,
    ),
    "Bring your own": (new, new_app, import_, new_input, pace, records, serve),
    "Change your own": (
        edit,
        configure,
        global_config,
        edit_op,
        reset_op,
        update,
        rename,
        delete,
        delete_app,
        delete_input,
    ),
    "Set up and look up": (
        install,
        doctor,
        download_inputs,
        compile_,
        clean,
        list_apps,
        list_op,
        list_inputs,
        completion,
        version,
    ),
}


class _Group(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:{width}}", each.get_short_help_str(200)) for each in commands]
                )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.commands and not ctx.resilient_parsing:
            raise UsageError(f"there is no command {cmd_name}. {suggest(cmd_name, self.commands)}")
        return self.commands.get(cmd_name)


@click.group(
    cls=_Group,
    commands=[each for commands in SECTIONS.values() for each in commands],
    context_settings={"help_option_names": ["-h", "-help", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "-version", "--version", message="spbench %(version)s")
def cli() -> None:
    """Build and measure stream-processing pipelines.

    A benchmark is an application, such as bzip2, run by a PPI (parallel programming interface),
    such as tbb, in a pattern, such as a farm. `spbench COMMAND -h` describes a command. Flags take
    one dash or two, and their defaults are in [brackets].
    """


def _run() -> int:
    if instruction := os.environ.get(VARIABLE):
        from click.shell_completion import shell_complete

        return shell_complete(cli, {}, "spbench", VARIABLE, instruction)
    try:
        with cli.make_context("spbench", sys.argv[1:]) as context:
            code = int(cli.invoke(context))
        sys.stdout.flush()
        return code
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        say(error.format_message())
        return 2
    except click.ClickException as error:
        say(f"Error: {error.format_message()}")
        return 2
    except SpbenchError as error:
        say(f"Error: {error}")
        return error._exit_code
    except (KeyboardInterrupt, click.Abort):
        say("Interrupted.")
        return 130
    except BrokenPipeError:
        # The reader has gone. Finished runs were stored before they were shown.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
        return 128 + signal.SIGPIPE
    except OSError as error:
        # Otherwise Python fails again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        say(f"Error: {error.filename or 'cannot go on'}: {describe(error)}.")
        return 1


def _open_closed_streams() -> None:
    """After `2>&-`, the next file to be opened would else be taken for the standard error."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
        name, mode = ("stdin", "stdout", "stderr")[descriptor], "rww"[descriptor]
        setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))
    os.close(descriptor)


def main() -> NoReturn:
    _open_closed_streams()
    # These signals act as Ctrl-C does, unless nohup has made the process ignore them.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
    # Large imports are slowed by a collection after every 700 objects, and by one more at exit.
    gc.set_threshold(100_000)
    code = _run()
    gc.freeze()
    sys.exit(code)
