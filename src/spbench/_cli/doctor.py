from dataclasses import asdict, replace

from spbench._cli.command import parsed_command
from spbench._model import flags
from spbench._model.run_spec import SETTINGS

_KAFKA = (
    replace(
        SETTINGS["brokers"], help="Also measure how long a line takes through these Kafka brokers."
    ),
    SETTINGS["kafka_config"],
)


@parsed_command("doctor", [*_KAFKA, flags.JSON])
def doctor(json: bool = False, **kafka: str) -> int:
    """Say what will disturb a measurement here, and what the harness itself costs."""
    from spbench._experiments.doctor import examine_harness, examine_machine
    from spbench._experiments.transport_floors import examine_transports
    from spbench._ui.progress import ProgressDisplay
    from spbench._ui.tables import print_json, print_table

    findings = examine_machine()  # This comes first, before a build adds to the load.
    with ProgressDisplay() as display:
        findings += examine_harness(display)
        findings += examine_transports(kafka, display)
    if json:
        print_json(map(asdict, findings))
        return 0
    lines = [[each.check.replace("_", " "), each.status, each.detail] for each in findings]
    print_table(["check", "status", "finding"], lines, text=range(3), wrap=2)
    return 0
