"""The flags of `records` and `serve`, with which spbench is itself the other program."""

from dataclasses import replace

from spbench._model.flags import Flag
from spbench._planning.options import EXEC_BY_KEY

RECORDS_APP = Flag("app", "NAME", "The query whose records to print.", str)
RECORDS = (
    *(EXEC_BY_KEY[key] for key in ("input", "items", "param", "seed")),
    Flag("header", None, "Start with the names of the fields."),
)
SERVED = Flag(
    "benchmark bench", "NAME", "The benchmark of a window query, as `spbench list` names it.", str
)
OF_THE_ENGINE = ("nthreads", "param", "queue", "wait", "pin", "pin_cpus")
_HELP = {
    "batch_size": "The most records that are taken at once [the application's cap for auto].",
    "transport": "pipe, tcp or kafka [SPBENCH_TRANSPORT, or pipe].",
    "connect": "For tcp, connect here [SPBENCH_ADDRESS].",
    "listen": "For tcp, wait here for one connection.",
    "brokers": "For kafka, the brokers [SPBENCH_BROKERS].",
    "topics": "The topics to read and to write [SPBENCH_INPUT_TOPIC and SPBENCH_OUTPUT_TOPIC].",
    "kafka_config": "For kafka, a file of librdkafka's properties, such as a password.",
}
SERVE = (
    *(EXEC_BY_KEY[key] for key in OF_THE_ENGINE),
    *(replace(EXEC_BY_KEY[key], help=text) for key, text in _HELP.items()),
)
