import click

from spbench._cli.command import parsed_command
from spbench._util.errors import UsageError

VARIABLE = "_SPBENCH_COMPLETE"  # A shell sets this when it asks for completions.
SHELLS = ("bash", "zsh", "fish")
# Bash would put a space after `work_us=`, where the value is still to come.
_NO_SPACE_AFTER_KEY = """
_spbench_keys() {
    _spbench_completion "$@"
    [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace
}
complete -o nosort -F _spbench_keys spbench
"""


@parsed_command("completion", [], arguments=["shell"])
def completion(shell: str) -> int:
    """Print the script that completes commands, flags and names in bash, zsh or fish.

    \b
      eval "$(spbench completion bash)"    # in ~/.bashrc
      eval "$(spbench completion zsh)"     # in ~/.zshrc, after compinit
      spbench completion fish | source     # in ~/.config/fish/config.fish
    """
    from click.shell_completion import get_completion_class

    if shell not in SHELLS or not (kind := get_completion_class(shell)):
        raise UsageError(f"there is no completion for {shell}. Choose from: {', '.join(SHELLS)}.")
    root = click.get_current_context().find_root().command
    print(kind(root, {}, "spbench", VARIABLE).source() + _NO_SPACE_AFTER_KEY * (shell == "bash"))
    return 0
