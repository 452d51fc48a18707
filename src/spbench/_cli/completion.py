import click

from spbench._cli.command import parsed_command
from spbench._util.errors import UsageError

VARIABLE = "_SPBENCH_COMPLETE"  # A shell sets this when it asks for completions.
SHELLS = ("bash", "zsh", "fish")
# Bash splits words at `=`, and would put a space after `work_us=`, where the value is to come.
_FOR_KEYS_AND_VALUES = """
_spbench_keys() {
    local line=${COMP_LINE:0:COMP_POINT} COMP_WORDS COMP_CWORD
    read -ra COMP_WORDS <<<"$line"
    [[ $line != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _spbench_completion "$@"
    [[ ${COMPREPLY[0]} != *= ]] || compopt -o nospace
    [[ ${COMP_WORDS[-1]} != *=* ]] || COMPREPLY=("${COMPREPLY[@]#*=}")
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
    print(kind(root, {}, "spbench", VARIABLE).source() + _FOR_KEYS_AND_VALUES * (shell == "bash"))
    return 0
