"""A stand-in for micromamba, whose packages are copies of this machine's own files.

It logs its arguments to `conda-calls`, and fails if a package is named in `conda-lacks`.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HEADERS = {
    "bzip2": "bzlib.h",
    "taskflow": "taskflow/algorithm/pipeline.hpp",
    "pcre2": "pcre2.h",
    "libpcap": "pcap/pcap.h",
    "vectorscan": "hs/hs.h",
}


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def copy_library(prefix, name, number):
    asked = subprocess.run(["c++", f"-print-file-name={name}"], capture_output=True, check=True)
    if not (link := prefix / "lib" / name).exists():
        link.parent.mkdir(exist_ok=True)
        shutil.copy(os.fsdecode(asked.stdout.strip()), f"{link}.{number}")
        link.symlink_to(f"{name}.{number}")


def add(prefix, name):
    write(prefix / "conda-meta" / f"{name}-99.0-h0_0.json")
    if name == "openmpi":
        for file in ("include/mpi.h", "lib/libmpi.so", "bin/mpirun"):
            write(prefix / file)
    elif name in HEADERS:
        write(prefix / "include" / HEADERS[name])
    elif name == "gxx":
        body = f'#!/bin/sh\nPATH="{os.environ["PATH"]}" exec c++ "$@"\n'
        write(prefix / "bin" / f"{os.uname().machine}-conda-linux-gnu-g++", body)
    elif name == "libstdcxx":
        copy_library(prefix, "libstdc++.so", 6)
    elif name == "tbb-devel":
        header = "oneapi/tbb/parallel_pipeline.h"
        write(prefix / "include" / header, f"#include_next <{header}>\n")
        copy_library(prefix, "libtbb.so", 12)


def main(home, *words):
    with Path(home, "conda-calls").open("a") as calls:
        print(*words, file=calls)
    prefix = Path(words[words.index("--prefix") + 1])
    if prefix.exists() != (words[0] == "install"):
        sys.exit(f"cannot {words[0]} there")
    names = [re.split("[=>]", each)[0] for each in words[words.index("conda-forge") + 1 :]]
    lacks = Path(home, "conda-lacks")
    for name in names:
        if lacks.exists() and name in lacks.read_text().split():
            sys.exit(f"nothing provides {name}")
    for name in names:
        add(prefix, name)
    print("Transaction finished")


if __name__ == "__main__":
    main(*sys.argv[1:])
