from spbench._cli.command import parsed_command
from spbench._model import flags


@parsed_command("doctor", [flags.JSON])
def doctor(json: bool = False) -> int:
    """Say what will disturb a measurement here, and what the harness itself costs."""
    from dataclasses import asdict

    from spbench._experiments.doctor import examine_harness, examine_machine
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json, print_table

    findings = examine_machine()  # This comes first, before a build adds to the load.
    with ProgressDisplay() as display:
        findings += examine_harness(display)
    if json:
        print_json(map(asdict, findings))
        return 0
    lines = [[each.check.replace("_", " "), each.status, each.detail] for each in findings]
    print_table(["check", "status", "finding"], lines, text=range(3), wrap=2)
    return 0
