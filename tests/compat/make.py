"""Makes tests/compat/release-<commit>/ from a checkout of a release. README.md has the usage."""

import argparse
import bz2
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import observe
import recipes
from released import HERE, MADE_IN, command, install_own, json_lines

import spbench

CHECKOUT = Path(spbench.__file__).resolve().parents[2]
HOST = "lab"
LOCAL_MPI = {
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def _as_json(value, depth):
    """Containers down to this depth have a line for each member, so that the file can be read."""
    if not depth or not value or not isinstance(value, dict | list):
        return json.dumps(value)
    if isinstance(value, list):
        return "[\n" + ",\n".join(_as_json(each, depth - 1) for each in value) + "\n]"
    members = (f"{json.dumps(key)}: {_as_json(each, depth - 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(members) + "\n}"


def write(file, value, depth):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(_as_json(value, depth) + "\n")


def keep(made, target, *local_folders):
    """Copies a folder without its locks and reports, and without this machine's names."""
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(made, target, ignore=shutil.ignore_patterns(".*", "*.html"))
    replacements = {str(each): MADE_IN for each in (*local_folders, CHECKOUT)}
    replacements[os.uname().release] = os.uname().release.partition("-")[0]
    # An MPI rank reports the real name of its host, whatever SPBENCH_HOST says.
    replacements[f'"host": "{os.uname().nodename}"'] = f'"host": "{HOST}"'
    for file in filter(Path.is_file, target.rglob("*")):
        data = file.read_bytes()
        for old, new in replacements.items():
            data = data.replace(old.encode(), new.encode())
        file.write_bytes(data)


def start(line, work):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "spbench", *shlex.split(line)],
        cwd=work,
        stdout=subprocess.PIPE,
        # A shell ignores SIGINT for a job in the background, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def interrupt(process):
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130, process.returncode


def make_own(release, work):
    (work / "notes.txt").write_text(recipes.NOTES)
    (work / "rates.csv").write_text(recipes.RATES)
    md5 = hashlib.md5(bz2.compress(recipes.NOTES.encode())).hexdigest()
    lines = [each.format(md5=md5) for each in recipes.OWN] + [
        f"edit-op -benchmark {app}_sequential -operator {operators[0]}"
        for app, operators in observe.operator_names().items()
    ]
    for line in lines:
        benchmark = re.match(r"edit-op -benchmark (\S+)", line)
        if benchmark and benchmark[1] in recipes.EDIT_OP_FAILS.get(release.name, ()):
            command(line, cwd=work, code=1)
            copy = work / "spbench-own/operators" / benchmark[1]
            (copy / "apps/text/empty.cpp").write_text("// Each folder must have a .cpp file.\n")
        else:
            command(line, cwd=work)
    with (work / "spbench-own/config.yaml").open("a") as config:
        config.write("flags: -O0\n")
    noted = work / "spbench-own/benchmarks/noted/noted.cpp"
    opening = "static void run(spb::Stream& stream) {\n"
    assert opening in noted.read_text()
    noted.write_text(noted.read_text().replace(opening, opening + recipes.NOTED))
    (work / "commands.txt").write_text("".join(f"spbench {line}\n" for line in lines))
    keep(work, release / "home", work)


def make_digests(release, work):
    home = install_own(release)

    def digests(names, flags, home):
        rows = json_lines(f"exec -bench {','.join(names)} {flags}", home=home, cwd=work)
        empty = [row["benchmark"] for row in rows if not row["results"]]
        assert not empty, f"{empty} gave no output to compare. Raise -items in recipes.py."
        return {row["benchmark"]: row["digest"] for row in rows}

    found = {}
    for case, (names, flags) in recipes.DIGESTS.items():
        found[case] = {"flags": flags, "digests": digests(names, flags, home)}
        assert len(set(found[case]["digests"].values())) == 1, found[case]
    for case, (names, same_as) in recipes.OPTIONAL_DIGESTS.items():
        (digest,) = set(found[same_as]["digests"].values())
        found[case] = found[same_as] | {"digests": dict.fromkeys(names, digest), "optional": True}
    edited = {app for apps, _ in recipes.EDITED.values() for app in apps}
    assert edited == set(observe.operator_names()), "recipes.EDITED must have every application"
    for case, (apps, flags) in recipes.EDITED.items():
        names = [f"{app}_sequential" for app in apps]
        copies = digests(names, flags, home)
        assert copies == digests(names, flags, None), case
        stored = dict.fromkeys(names) if case in recipes.MACHINE_DEPENDENT else copies
        found[case] = {"flags": flags, "digests": stored}
    write(release / "digests.json", found, 3)


def make_results(release, work):
    home = install_own(release)
    (work / "small.yaml").write_text(recipes.SMALL_CAMPAIGN)
    for line, code, needs_own in recipes.RESULTS:
        command(line, home=home if needs_own else None, cwd=work, code=code)
    process = start(recipes.INTERRUPTED, work)
    time.sleep(5)
    interrupt(process)
    runs = spbench.load(work / "results")
    assert set(runs["status"]) == {"ok", "failed", "timeout", "interrupted", "wrong_output"}
    assert runs["switches"].max() > 0, "-wait auto never switched. Use two idle cores."
    keep(work / "results", release / "results", work, home)


def make_tables(release, _work):
    shutil.rmtree(release / "log", ignore_errors=True)
    observe.write_classic_logs(release, release / "log")
    columns = {}
    for name, table in observe.TABLES.items():
        frame = table(release)
        assert len(frame), name
        columns[name] = observe.columns(frame)
        rows = [list(row.values()) for row in observe.rows_of(frame, release)]
        write(release / "tables" / f"{name}.json", rows, 1)
    write(release / "columns.json", columns, 2)
    for name in observe.FORMATS:
        if name != "classic":
            exported = observe.export(release, name)
            write(release / "exports" / f"{name}.json", exported, 1 + (name == "gbench"))


def make_campaigns(release, work):
    (work / "half.yaml").write_text(recipes.HALF_CAMPAIGN)
    (work / "wide.yaml").write_text(recipes.WIDE_CAMPAIGN)
    (work / "rates.csv").write_text(recipes.RATES)
    # The file lists the benchmarks by name, since `all` will match more in later versions.
    (work / "every.yaml").write_text("runs:\n  - bench: all\n")
    every = json_lines("campaign every.yaml -cluster absent.json -print", cwd=work)
    names = "".join(f"      - {name}\n" for name in sorted(row["benchmark"] for row in every))
    (work / "every.yaml").write_text(f"runs:\n  - nthreads: 2\n    bench:\n{names}")

    planned = len(json_lines("campaign half.yaml -print", cwd=work))
    process = start("campaign half.yaml -json -quiet", work)
    for _ in range(planned * 2 // 3):
        assert json.loads(process.stdout.readline())["status"] == "ok"
    interrupt(process)
    keep(work, release / "campaigns", work)


def make_plans(release, _work):
    for name, lines in (("plans", recipes.PLANS), ("window-plans", recipes.WINDOW_PLANS)):
        write(release / f"{name}.json", {x: observe.exec_plan(release, x) for x in lines}, 2)
    plans = {line: observe.campaign_plan(release, line) for line in recipes.CAMPAIGN_PLANS}
    write(release / "campaign-plans.json", plans, 2)


def warning_codes():
    try:
        from spbench._model.warnings import WARNINGS
    except ImportError:
        # Commit 30a2833 has no such list. Its manual has every code but the two of campaigns.
        table = (CHECKOUT / "docs/measurement.md").read_text().partition("## Warnings")[2]
        cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
        return sorted([*re.findall(r"`(\w+)`", cells), "campaign_changed", "host_changed"])
    return sorted(WARNINGS)


def headers(release):
    """The public headers, and the private ones that users' copies include, by path from csrc/."""
    csrc = observe.include_folder().parent
    public = [
        *csrc.glob("include/spbench/*.hpp"),
        *csrc.glob("classic/*.hpp"),
        *csrc.glob("classic/old_tbb/tbb/*.h"),
    ]
    copies = "".join(each.read_text() for each in (release / "home").rglob("*.[ch]pp"))
    included = re.findall(r'#include [<"](spbench/detail/[^>"]+)', copies)
    return sorted(
        {*(str(x.relative_to(csrc)) for x in public), *(f"include/{x}" for x in included)}
    )


def make_snapshot(release, _work):
    folder = release / "snapshot"
    write(folder / "commands.json", observe.commands(), 3)
    write(folder / "python.json", observe.python_names(), 3)
    write(folder / "catalog.json", {name: get() for name, get in observe.CATALOG.items()}, 2)
    write(folder / "sustain-columns.json", observe.sustain_columns(), 1)
    write(folder / "warnings.json", warning_codes(), 1)
    write(folder / "headers.json", headers(release), 1)


# Later parts read what earlier ones have made.
PARTS = {
    "own": make_own,
    "snapshot": make_snapshot,
    "campaigns": make_campaigns,
    "plans": make_plans,
    "digests": make_digests,
    "results": make_results,
    "tables": make_tables,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} [all]")
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    for name in ("SPBENCH_HOME", "SPBENCH_RESULTS", "VISUAL", "EDITOR"):
        os.environ.pop(name, None)
    os.environ |= {"SPBENCH_HOST": HOST, **LOCAL_MPI}
    commit = json_lines("version")[0]["git_commit"]
    if not commit or commit.endswith("-dirty"):
        parser.error(f"{CHECKOUT} must be a checkout of a release, with no changes")
    release = HERE / f"release-{commit[:7]}"
    for name, make in PARTS.items():
        if name in chosen:
            print(f"{release.name}: {name}", flush=True)
            with tempfile.TemporaryDirectory() as work:
                os.chdir(work)
                make(release, Path(work).resolve())
                os.chdir(HERE)


if __name__ == "__main__":
    main()
