"""`protocol` and `malware`, against nDPI's own results and against captures that are made here."""

import csv
import re
import struct
from pathlib import Path

import pytest
from captures import (
    CLIENT,
    CLIENT6,
    REQUEST,
    RESPONSE,
    SERVER,
    SERVER6,
    capture,
    ethernet,
    exchange,
    ip,
    pcapng,
    segment,
    tcp,
)
from support import PARALLEL_PPIS, codes, first_warning, needing, run, run_ok

from spbench._catalog.inputs import input_class
from spbench._inputs.generators.traffic import signature

pytestmark = list(needing("malware_sequential").marks)
PLANTED = bytes(range(200, 220))


def table_of(bench, **options):
    run_ok(bench, output="out.csv", **options)
    with Path("out.csv").open(newline="") as file:
        return list(csv.reader(file))[1:]


def totals(given, bench="protocol_sequential", **options):
    return {name: tuple(map(int, rest)) for name, *rest in table_of(bench, input=given, **options)}


def found(given, lines=None, bench="malware_sequential", **options):
    Path("list").write_bytes(lines or PLANTED.hex().encode())
    rows = table_of(bench, input=given, param={"signatures": "list"}, **options)
    return [(int(packet), int(line)) for packet, line, *_ in rows]


def test_protocol_agrees_with_ndpis_own_results(mirror):
    captures = sorted((mirror / "ntop/nDPI/tests/pcap").iterdir())
    assert len(captures) == 17
    for number, path in enumerate(captures):
        result = (path.parent.parent / "result" / f"{path.name}.out").read_text("latin-1")
        lines = re.findall(r"(?m)^(\S[^\t\n]*)\t(\d+)\t(\d+)\t(\d+)$", result)
        expected = {name: tuple(map(int, rest)) for name, *rest in lines}
        for bench, nthreads in (
            ("protocol_sequential", 1),
            ("protocol_threads_farm", 2 + number % 6),
        ):
            got = totals(path, bench, nthreads=nthreads, batch=1 + number % 3 * 20)
            assert {name: x for name, x in got.items() if name[0] != "("} == expected, path.name


@pytest.mark.parametrize("ppi", PARALLEL_PPIS)
@pytest.mark.parametrize("app", ["protocol", "malware"])
@pytest.mark.parametrize("batch", [1, 7, 300])
def test_every_ppi_finds_what_the_generator_put_there(app, ppi, batch):
    options = {"items": 4000, "nthreads": 3, "batch": batch, "queue": 8, "in_memory": ppi == "tbb"}
    for row in run(None, app=app, ppi=ppi, test=True, **options):
        assert (row["status"], row["verified"]) == ("ok", True), row["error"]
        assert row["nthreads"] == (3 if row["pattern"] != "pipeline" else 1)


def test_malware_finds_what_a_plain_search_of_each_http_stream_does():
    rows = table_of("malware_threads_pipe-farm", nthreads=2, param={"signatures": "45000"})
    data, streams, at, number = input_class("malware", "test").path().read_bytes(), {}, 24, 0
    by_start = {signature(line)[:16]: line for line in range(1, 45_001)}
    while at < len(data):
        size = struct.unpack_from("<I", data, at + 8)[0]
        frame, at, number = data[at + 28 : at + 16 + size], at + 16 + size, number + 1
        packet = frame[6:] if frame[0] == 0x81 else frame[2:]
        rest = packet[20:] if packet[0] == 0x45 else packet[40:]
        if rest[:2] == b"\0\x50":
            streams.setdefault(rest[2:4], []).extend((byte, number) for byte in rest[20:])
    expected, crossing = [], 0
    for stream in streams.values():
        text = bytes(byte for byte, _ in stream)
        for start in range(len(text)):
            if (line := by_start.get(text[start : start + 16])) and text.startswith(
                signature(line), start
            ):
                expected.append((stream[start + len(signature(line)) - 1][1], line))
                crossing += stream[start][1] != expected[-1][0]
    assert [(int(packet), int(line)) for packet, line, *_ in rows] == sorted(expected)
    assert len(expected) > crossing > 5


def test_a_signature_is_found_once_across_late_and_repeated_segments():
    body = RESPONSE + b"..." + PLANTED + b"..."
    cut = len(RESPONSE) + 8
    parts = [
        tcp(SERVER, CLIENT, body[a:b], 1 + a) for a, b in ((0, cut), (cut + 4, 999), (cut, cut + 4))
    ]
    packets = [tcp(CLIENT, SERVER, REQUEST), *parts, parts[1], tcp(SERVER, CLIENT, body)]
    assert found(capture(map(ethernet, packets))) == [(4, 1)]
    assert Path("out.csv").read_text().endswith("4,1,10.0.0.2:80,10.0.0.1:40000\n")


@pytest.mark.parametrize("bench", ["malware_sequential", "malware_threads_farm"])
@pytest.mark.parametrize(
    ("packets", "protocol"),
    [
        ([tcp(SERVER, CLIENT, b"." + PLANTED)], "HTTP"),  # known only by its port, at its end
        ([tcp(SERVER, CLIENT, b"." + PLANTED), tcp(CLIENT, SERVER, REQUEST)], "HTTP"),
        ([tcp(CLIENT, SERVER, b"GET /" + PLANTED), tcp(SERVER, CLIENT, RESPONSE)], "HTTP"),
        ([tcp((SERVER[0], 22), CLIENT, b"." + PLANTED)], "SSH"),
    ],
)
def test_what_came_before_a_flow_was_known_as_http_is_scanned(bench, packets, protocol):
    given = capture(map(ethernet, packets))
    assert list(totals(given)) == [protocol]
    assert found(given, bench=bench) == [(1, 1)] * (protocol == "HTTP")


def test_halves_in_two_flows_or_directions_are_no_match():
    other = (CLIENT[0], 40001)
    packets = [
        *(*exchange(), *exchange(other)),
        tcp(SERVER, CLIENT, PLANTED[:10], 1 + len(RESPONSE)),
        tcp(SERVER, other, PLANTED[10:], 1 + len(RESPONSE)),
        tcp(CLIENT, SERVER, PLANTED[10:], 1 + len(REQUEST)),
    ]
    assert found(capture(map(ethernet, packets))) == []


def test_a_signature_may_have_any_bytes_and_be_long():
    signatures = [b"\0\0\1", bytes(range(256)) * 8]
    given = capture([ethernet(tcp(CLIENT, SERVER, REQUEST + b"-".join(signatures)))])
    assert found(given, "\n".join(each.hex() for each in signatures).encode()) == [(1, 1), (1, 2)]


def test_a_list_of_signatures_as_people_save_it():
    given = capture([ethernet(tcp(CLIENT, SERVER, REQUEST + PLANTED))])
    lines = (
        f"\ufeff# mine\r\n\r\n{PLANTED.hex(' ').upper()}\r\n0x{PLANTED[2:5].hex()}  # short\r\nffff"
    )
    assert found(given, lines.encode()) == [(1, 3), (1, 4)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"aabb\nabc\n", "line 2: it has an odd number"),
        (b"aabb\n\nname:aabb", "line 3: 'n' is not a hex digit"),
        (b"aa??bb", "line 1: '?' is not"),
        ("aabb".encode("utf-16"), "line 1: it is not ASCII"),
        (b"# nothing\n", "has none"),
    ],
)
def test_a_bad_signature_names_its_line(cli, text, words):
    Path("list").write_bytes(text)
    cli("exec -bench malware_sequential -quiet -param signatures=list").refused(words)


@pytest.mark.parametrize(
    ("link", "wrap"),
    [
        (1, lambda packet: ethernet(packet, [(0x88A8, 7), (0x8100, 42)])),
        (1, lambda packet: ethernet(b"\0\1\1\x40" + packet, kind=0x8847)),
        (113, lambda packet: bytes(2) + ethernet(packet)),
        (0, lambda packet: b"\2\0\0\0" + packet),
        (101, lambda packet: packet),
    ],
)
def test_tags_link_types_and_ipv6(link, wrap):
    frames = [wrap(each) for each in (*exchange(), *exchange(CLIENT6, SERVER6))]
    assert totals(capture(frames, link)) == {"HTTP": (4, sum(map(len, frames)), 2)}


def test_what_has_no_flow_is_counted_apart():
    first6 = struct.pack("!BBHI", 6, 0, 1, 5) + segment(CLIENT6, SERVER6, REQUEST)
    packets = [
        ip(CLIENT[0], SERVER[0], 6, segment(CLIENT, SERVER, REQUEST), fragment=0x2000),
        ip(CLIENT6[0], SERVER6[0], 44, first6),
        ip(CLIENT[0], SERVER[0], 6, bytes(24), fragment=7),
        ip(CLIENT6[0], SERVER6[0], 44, struct.pack("!BBHI", 6, 0, 56, 5) + bytes(24)),
    ]
    frames = [
        *map(ethernet, packets),
        ethernet(bytes(28), kind=0x0806),
        ethernet(packets[0])[:40],
        b"\1",
    ]
    sizes = list(map(len, frames))
    assert totals(capture(frames), "protocol_threads_farm", nthreads=2) == {
        "HTTP": (2, sum(sizes[:2]), 2),
        "(later fragment)": (2, sum(sizes[2:4]), 0),
        "(not IP)": (1, 42, 0),
        "(malformed)": (2, 41, 0),
    }


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize("lost", [3, len(RESPONSE) + 54 + 9])
def test_a_cut_capture_gives_its_whole_packets_and_a_warning(in_memory, lost):
    path = Path(capture(map(ethernet, exchange())))
    path.write_bytes(path.read_bytes()[:-lost])
    row = run_ok("protocol_sequential", input=path, in_memory=in_memory)
    assert (row["items"], codes(row)[0]) == (1, "capture_cut")
    assert "given.pcap is cut off" in first_warning(row)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: capture([bytes(40)], link=105), "link type 105 (IEEE802_11)"),
        (lambda: capture([]), "no whole packet"),
        (lambda: Path("given.pcap").write_text("time,key,value\n" * 9), "not a pcap or pcapng"),
        (
            lambda: Path(capture([])).write_bytes(Path("given.pcap").read_bytes() + b"\xff" * 99),
            "past packet 0",
        ),
    ],
)
def test_what_is_no_usable_capture_is_refused(cli, make, words):
    make()
    cli("exec -bench protocol_threads_farm -quiet -input given.pcap").refused("given.pcap", words)


def test_an_idle_flow_ends():
    given = capture(map(ethernet, exchange(CLIENT, SERVER)[:1] * 3), times_s=[0, 10, 20])
    assert [totals(given, param={"idle_s": each})["HTTP"][2] for each in (9, 10)] == [3, 1]


@pytest.mark.parametrize(
    ("times_s", "flows"),
    [
        ([5000, 1000] * 5, 1),  # two interfaces, whose clocks disagree
        ([5000, 0, 5001], 1),
        ([5000, *[0] * 1000, 5001], 1),
        ([5000, *[0] * 1000, 601], 2),  # the clock was set back
    ],
)
def test_timestamps_out_of_order_do_not_age_a_flow(times_s, flows):
    given = capture([ethernet(exchange()[0])] * len(times_s), times_s=times_s)
    assert totals(given)["HTTP"][2] == flows


@pytest.mark.parametrize("app", ["protocol", "malware"])
def test_memory_is_flat_on_a_long_stream(app):
    # A farm's bounded window fills when a worker loses its core, so the chain has no farm.
    short, long = (run_ok(f"{app}_threads_pipeline", items=n, batch=100) for n in (60_000, 600_000))
    assert long["peak_rss_mb"] < short["peak_rss_mb"] + 3


@pytest.mark.parametrize("in_memory", [False, True])
def test_interfaces_and_sections_of_a_pcapng_may_differ(in_memory):
    request, response = exchange()
    interfaces = [(1, 65535, 6), (101, 262144, 9)]
    first = pcapng(interfaces, [(0, 1000, ethernet(request)), (1, 1001, response)])
    later = pcapng(interfaces[::-1], [(0, 2000, request), (0, 2001, response)], ">")
    Path("in.pcapng").write_bytes(first + later)
    size = 2 * (len(request) + len(response)) + 14
    assert totals("in.pcapng", in_memory=in_memory) == {"HTTP": (4, size, 2)}
    Path("in.pcapng").write_bytes(first + later[:-5])
    row = run_ok("protocol_sequential", input="in.pcapng", in_memory=in_memory)
    assert (row["items"], "capture_cut" in codes(row)) == (3, True)


@pytest.mark.parametrize(
    ("link", "header"),
    [
        *((9, each) for each in (b"\xff\3\0\x21", b"\0\x21", b"\x21")),
        (50, b"\xff\3\0\x21"),
        (51, b"\x11\0\0\1\0\0\0\x21"),
        (104, b"\x0f\0\x08\0"),
        (204, b"\1\xff\3\0\x21"),
    ],
)
def test_ppp_links(link, header):
    frames = [header + each for each in exchange()]
    assert totals(capture(frames, link)) == {"HTTP": (2, sum(map(len, frames)), 1)}


def test_packets_that_were_cut_by_the_snapshot_length_are_told():
    frame = ethernet(tcp(CLIENT, SERVER, REQUEST))
    data = bytearray(Path(capture([frame])).read_bytes())
    struct.pack_into("<I", data, 36, 1500)
    Path("snapped.pcap").write_bytes(data)
    row = run_ok("protocol_sequential", input="snapped.pcap", items=3)
    assert f"only {len(frame)} of its packets' 1500 bytes" in first_warning(row)
    assert "packets_truncated" not in codes(run_ok("protocol_sequential"))
