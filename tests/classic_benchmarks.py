"""The classic benchmarks under tests/classic, and writing more."""

import json

from support import ROOT

CHECKOUT = ROOT / "tests" / "classic"
SEQ = "benchmarks/bzip2/sequential/bzip2_my_seq"


def write_benchmark(folder, source, **config):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{folder.name}.cpp").write_text(source)
    (folder / "config.json").write_text(json.dumps(config, indent="\t"))
    return folder
