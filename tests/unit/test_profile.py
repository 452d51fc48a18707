"""Choosing, folding and drawing samples, and the messages about perf. No real perf is needed."""

import io
import os
import struct
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spbench
from spbench._execution.backends.native import NativeBackend
from spbench._execution.profiling import flame_graph, stacks
from spbench._execution.profiling.perf_stream import PerfStream
from spbench._execution.profiling.profile import make_profile, samples_of
from spbench._model.run_spec import RunSpec

SVG = "{http://www.w3.org/2000/svg}"
MS = 1_000_000
REAL_SLEEP = time.sleep
SPAN = {"from_ns": 10 * MS, "to_ns": 20 * MS, "process": 7, "helper_threads": [8]}


def record(kind, body):
    return struct.pack("=IHH", kind, 0, 8 + len(body)) + body


def sample(time_ms, process=7, thread=7):
    return record(9, struct.pack("=QIIQ", 0, process, thread, time_ms * MS))


def fork(process, parent):
    return record(7, struct.pack("=IIIIQ", process, parent, process, parent, 0))


def opening(flags=0):
    return b"PERFILE2" + bytes(8) + record(64, struct.pack("=IIQQQQQ", 1, 48, 0, 499, 7, 0, flags))


def read(*records, flags=0, **options):
    stream = PerfStream(**options)
    stream.read(io.BytesIO(opening(flags) + b"".join(records)))
    return stream


@pytest.fixture
def perf_on_path(monkeypatch, tmp_path):
    """Puts a shell script first on the PATH, under the name perf."""
    monkeypatch.setattr(time, "sleep", REAL_SLEEP)  # subprocess waits for a moment with this.

    def put(script):
        (program := tmp_path / "bin/perf").parent.mkdir()
        program.write_text(f"#!/bin/bash\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")

    return put


def test_a_long_run_keeps_a_bounded_number_of_samples_from_all_its_parts():
    stream = read(*map(sample, range(50_000)), most_samples=2000)
    by_fifth = Counter(each.time_ns // (10_000 * MS) for each in stream.samples())
    assert (stream.seen, by_fifth.total()) == (50_000, 2000)
    assert list(by_fifth.values()) == pytest.approx([400] * 5, abs=60)


def test_a_restart_forgets_all_but_the_last_second():
    stream, warmup = PerfStream(), opening() + b"".join(map(sample, range(0, 5000, 10)))

    class Pipe(io.BytesIO):
        def read(self, size):
            if self.tell() == len(warmup):
                stream.restart()
            return super().read(size)

    stream.read(Pipe(warmup + sample(5000) + sample(9000)))
    assert [each.time_ns // MS for each in stream.samples()] == [*range(3990, 5001, 10), 9000]


def test_a_record_that_is_cut_short_is_dropped():
    assert len(read(sample(1), sample(2)[:-1]).samples()) == 1


def test_only_the_pipelines_samples_in_the_span_count():
    kept = [sample(10), sample(12, thread=9), sample(15, 30, 30), sample(20, 31, 32)]
    others = [sample(9), sample(21), sample(15, thread=8), sample(15, 6, 6), sample(15, 40, 40)]
    stream = read(fork(7, 6), fork(40, 6), fork(30, 7), fork(31, 30), *others, *kept)
    assert [each.record for each in samples_of(SPAN, stream)] == kept


def test_perfs_text_is_folded():
    one = (
        "   12 \n"
        "\tffffffff81000010 do_futex ([kernel.kallsyms])\n"
        "\t            bf27 [unknown] (/usr/lib/libz (1).so)\n"
        "\t            bf99 [unknown] (/usr/lib/libz (1).so)\n"
        "\t            1000 f<void (int)>;g (inlined)\n"
        "\t            1000 _ZN3app4Work7processEv (/a/app.so)\n"
        "\t            2000 spb::detail::Run::execute (/a/native.so)\n"
        "\t            3000 Py_RunMain (/usr/bin/python3)\n\n"
    )
    astray = "   13 \n\t 10 malloc@@GLIBC_2.2.5 (/libc.so.6)\n\t 7ffc10 [unknown] ([stack])\n\n"
    called = one + astray + one + "   14 \n\n"
    # With inlined functions, perf gives the function that they are in another name.
    inlined = called.replace("_ZN3app4Work7processEv (/a/app.so)", "process (inlined)")
    called = called.replace("\t            1000 f<void (int)>;g (inlined)\n", "")
    assert stacks.to_folded(stacks.parse(inlined, called)).decode() == (
        "[unknown] 1\nmalloc 1\n"
        "spb::detail::Run::execute;app::Work::process;"
        "f<void (int)>,g;[libz (1).so];do_futex_[k] 2\n"
    )


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("a::b<c<(anonymous namespace)::D>, void (int)>::run", "a::b::run"),
        ("(anonymous namespace)::f(int)::{lambda(X&)#1}::operator()", "f::{lambda#1}::operator()"),
        ("std::operator<< <std::char_traits<char> >", "std::operator<< "),
        ("schedule_[k]", "schedule"),
    ],
)
def test_labels_leave_out_arguments(name, short):
    assert flame_graph.short_name(name) == short


def boxes_of(svg):
    """Each box's title, with its left edge, its width and its top."""
    return [
        (x.findtext(f"{SVG}title"), *(float(x[1].get(key)) for key in ("x", "width", "y")))
        for x in ElementTree.fromstring(svg).iter(f"{SVG}g")
    ]


@given(
    st.dictionaries(
        st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple),
        st.integers(1, 50),
        min_size=1,
        max_size=20,
    )
)
def test_the_boxes_above_each_sample_are_its_stack(counts):
    boxes = boxes_of(flame_graph.draw(Counter(counts), "", []))
    (_, left, width, _), total, found = boxes[0], sum(counts.values()), Counter()
    for number in range(total):
        at = left + width * (number + 0.5) / total
        above = sorted((-y, title[0]) for title, x, w, y in boxes[1:] if x < at < x + w)
        found[tuple(name for _, name in above)] += 1
    assert found == counts


def test_names_stay_text():
    name = '<script>alert("&")</script>'
    svg = flame_graph.draw(Counter({(name,): 3, ("\x01",): 1}), name, [name])
    assert f"{name} (3 of 4 samples, 75.0%)" in [title for title, *_ in boxes_of(svg)]
    assert b"<script" not in svg


ONE_STACK = r"cat >/dev/null; printf '  7 \n\t 10 work (/a.so)\n\n'"


@pytest.mark.parametrize(
    ("stream", "facts", "script", "code", "words"),
    [
        (read(sample(9)), {}, "", "no_profile", "no sample. It takes one for each 2 ms"),
        (read(sample(15)), {"failure": "signal 9"}, "", "no_profile", "during the run (signal 9)"),
        (read(sample(15)), {"process": 6}, "", "no_profile", "perf could not follow it"),
        (read(sample(15)), {}, "echo bad data >&2; exit 1", "no_profile", "failed (bad data)"),
        (read(sample(15)), {}, ONE_STACK, "profile_incomplete", "has only 1 sample,"),
        (read(sample(15), flags=32), {}, ONE_STACK, "profile_incomplete", "time in the kernel"),
        (
            read(sample(15), record(2, struct.pack("=QQ", 0, 3))),
            {},
            ONE_STACK,
            "profile_incomplete",
            "lacks 75% of the samples",
        ),
    ],
)
def test_what_a_profile_lacks_is_said(perf_on_path, stream, facts, script, code, words):
    perf_on_path(script)
    usual = {"stream": stream, "failure": None, "process": 7, "rate_hz": 499, "cpu_s": 0.1}
    spec = RunSpec("a_b", "a", "b", "farm", "test")
    files, warnings = make_profile(spec, SPAN, 0.001, SimpleNamespace(**usual | facts))
    assert [each.code for each in warnings if words in each.message] == [code]
    assert bool(files) == (code != "no_profile")


def test_a_missing_perf_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(spbench.UsageError, match=r"not on the PATH\. Install the package"):
        NativeBackend().prepare_profile([])


_WITHOUT_UNWINDING = """
[ "$1" = version ] && exec printf 'libunwind: [ OFF ]\\nlibdw-dwarf-unwind: [ OFF ]\\n'
for last; do :; done
echo ack >&"${last##*,}"
"""


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (
            r"printf 'Error:\nAccess to performance monitoring is limited.\n' >&2; exit 255",
            r"may not sample here \(Access to performance monitoring is limited\).*paranoid",
        ),
        (
            "echo 'WARNING: perf not found for kernel 6.8' >&2; exit 2",
            r"not found for kernel 6\.8.*linux-tools",
        ),
        (_WITHOUT_UNWINDING, "cannot unwind stacks"),
    ],
)
def test_a_perf_that_cannot_sample_is_refused(perf_on_path, script, words):
    perf_on_path(script)
    with pytest.raises(spbench.UsageError, match=words):
        NativeBackend().prepare_profile([])


def test_the_command_says_where_the_flame_graph_is(cli, backend):
    backend.script.append(lambda outcome: outcome.files.update({"profile.svg": b"<svg/>"}))
    said = cli("exec -bench synthetic_sequential -profile").err
    (line,) = (each for each in said.splitlines() if each.startswith("Flame graph of"))
    assert Path(line.partition(": ")[2]).read_bytes() == b"<svg/>"
