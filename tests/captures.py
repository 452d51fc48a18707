"""Frames and capture files, put together field by field."""

import itertools
import struct
from pathlib import Path

CLIENT, SERVER = (bytes([10, 0, 0, 1]), 40000), (bytes([10, 0, 0, 2]), 80)
CLIENT6, SERVER6 = (b"\xfd" + bytes(14) + b"\1", 40000), (b"\xfd" + bytes(14) + b"\2", 80)
REQUEST = b"GET / HTTP/1.1\r\nHost: files.test\r\n\r\n"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"


def ip(source, target, transport, rest, fragment=0):
    if len(source) == 16:
        return struct.pack("!IHBB", 6 << 28, len(rest), transport, 64) + source + target + rest
    header = struct.pack("!BBHHHBBH", 0x45, 0, 20 + len(rest), 1, fragment, 64, transport, 0)
    return header + source + target + rest


def segment(source, target, payload, sequence=1, flags=0x18):
    return (
        struct.pack("!HHIIBBHI", source[1], target[1], sequence, 1, 0x50, flags, 9999, 0) + payload
    )


def tcp(source, target, payload, sequence=1, flags=0x18):
    return ip(source[0], target[0], 6, segment(source, target, payload, sequence, flags))


def ethernet(packet, tags=(), kind=None):
    kind = kind or {4: 0x0800, 6: 0x86DD}[packet[0] >> 4]
    return (
        bytes(12) + b"".join(struct.pack("!HH", *each) for each in tags) + kind.to_bytes(2) + packet
    )


def exchange(client=CLIENT, server=SERVER):
    return [tcp(client, server, REQUEST), tcp(server, client, RESPONSE)]


def capture(frames, link=1, times_s=None, name="given.pcap"):
    timed = zip(times_s or itertools.repeat(0), frames, strict=False)
    records = (struct.pack("<4I", time, 0, len(x), len(x)) + x for time, x in timed)
    Path(name).write_bytes(
        struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, link) + b"".join(records)
    )
    return name


def pcapng(interfaces, packets, order="<"):
    """An interface is a link type, a snapshot length and a power of ten for its times. A packet is
    an interface's number, a time in seconds, and a frame."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        length = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + length + body + length

    blocks = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    for link, snapshot, power in interfaces:
        blocks.append(block(1, struct.pack(f"{order}HHIHHB3xI", link, 0, snapshot, 9, 1, power, 0)))
    blocks.append(block(4, bytes(4)))  # This is a block of names, with none in it.
    for number, time_s, frame in packets:
        ticks = divmod(time_s * 10 ** interfaces[number][2], 2**32)
        fields = struct.pack(f"{order}5I", number, *ticks, len(frame), len(frame))
        blocks.append(block(6, fields + frame))
    return b"".join(blocks)
