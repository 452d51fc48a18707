"""Generated traffic for `protocol` and `malware`, and signatures, which are seeded random bytes."""

import hashlib
import itertools
import shutil
import struct
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from spbench._inputs.generators.generator_context import GeneratorContext, Table
from spbench._model.recipes import Capture, Signatures, Traffic

_CONCURRENT_FLOWS = 32
_GAP_US = 5000
_SEGMENT_BYTES = 1400
_USUAL_SIGNATURES = 2000  # The known answers are for this many, the default of `malware`.
_ALL_SIGNATURES = 90_000
_SYN, _ACK, _PUSH, _FIN = 0x02, 0x10, 0x18, 0x11


def signature(number: int) -> bytes:
    """Signatures are numbered from 1, so a shorter list is the start of a longer one."""
    digest = hashlib.sha512(f"spbench signature {number}".encode()).digest()
    return digest[1 : 17 + digest[0] % 17]


def make_signatures(recipe: Signatures, context: GeneratorContext) -> None:
    lines = (f"{signature(number).hex()}\n" for number in range(1, recipe.count + 1))
    context.target.write_text("".join(lines), "ascii")


def copy_capture(recipe: Capture, context: GeneratorContext) -> None:
    shutil.copyfile(context.downloads[recipe.file], context.target)


class _Packet(NamedTuple):
    frame: bytes
    completes: tuple[int, ...] = ()  # The packet has the last byte of each of these signatures.


class _Flow:
    """Side 0 is the client. Checksums are left at 0, which neither application looks at."""

    def __init__(self, number: int, port: int, random: Random) -> None:
        self._is_v6, self._vlan = number % 7 == 3, 42 * (number % 11 == 5)
        hosts = (0x0A100000 + number // 50_000, 0x0A000001 + number % 5)
        prefix = b"\xfd" + bytes(11) if self._is_v6 else b""
        self._addresses = [prefix + each.to_bytes(4, "big") for each in hosts]
        self._ports = (10_000 + number % 50_000, port)
        self._next = [random.getrandbits(32), random.getrandbits(32)]

    def _frame(self, side: int, transport: int, rest: bytes) -> bytes:
        ports = struct.pack("!HH", self._ports[side], self._ports[1 - side])
        addresses, length = self._addresses[side] + self._addresses[1 - side], 4 + len(rest)
        if self._is_v6:
            ip = struct.pack("!HIHBB", 0x86DD, 6 << 28, length, transport, 64)
        else:
            fields = (0x0800, 0x45, 0, 20 + length, 0, 0x4000, 64, transport, 0)
            ip = struct.pack("!HBBHHHBBH", *fields)
        link = bytes([2, 0, 0, 0, 0, 2 - side, 2, 0, 0, 0, 0, 1 + side])
        tag = struct.pack("!HH", 0x8100, self._vlan) if self._vlan else b""
        return link + tag + ip + addresses + ports + rest

    def udp(self, side: int, payload: bytes) -> _Packet:
        return _Packet(self._frame(side, 17, struct.pack("!HH", 8 + len(payload), 0) + payload))

    def tcp(self, side: int, flags: int, payload: bytes = b"") -> _Packet:
        known = self._next[1 - side] * bool(flags & _ACK)
        header = struct.pack("!IIBBHHH", self._next[side], known, 5 << 4, flags, 65535, 0, 0)
        self._next[side] = (self._next[side] + len(payload) + bool(flags & 3)) % 2**32
        return _Packet(self._frame(side, 6, header + payload))

    def connection(self, messages: list[tuple[int, bytes, dict[int, int]]]) -> Iterator[_Packet]:
        """Each message has its side, its bytes, and its signatures by where they end."""
        yield from (self.tcp(0, _SYN), self.tcp(1, _SYN | _ACK), self.tcp(0, _ACK))
        for side, data, planted in messages:
            for start in range(0, len(data), _SEGMENT_BYTES):
                ending = (n for end, n in planted.items() if start < end <= start + _SEGMENT_BYTES)
                packet = self.tcp(side, _PUSH, data[start : start + _SEGMENT_BYTES])
                yield packet._replace(completes=tuple(sorted(ending)))
            yield self.tcp(1 - side, _ACK)
        yield from (self.tcp(0, _FIN), self.tcp(1, _FIN), self.tcp(0, _ACK))


def _with_signatures(head: bytes, size: int, random: Random) -> tuple[bytes, dict[int, int]]:
    """Random data with a signature near some borders between segments. Half of them cross one."""
    data, planted = bytearray(head + random.randbytes(size)), {}
    for border in range(_SEGMENT_BYTES, len(data) - 40, _SEGMENT_BYTES):
        if random.random() < 0.15:
            number = random.randint(1, random.choice((_USUAL_SIGNATURES, _ALL_SIGNATURES)))
            text = signature(number)
            end = border + random.randint(1, len(text) - 1) - random.choice((0, 500))
            data[end - len(text) : end], planted[end] = text, number
    return bytes(data), planted


def _http(flow: _Flow, random: Random) -> Iterator[_Packet]:
    size = random.randint(200, 12_000)
    request = b"GET /%d HTTP/1.1\r\nHost: files.test\r\nUser-Agent: generated\r\n\r\n" % size
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n" % size
    return flow.connection([(0, request, {}), (1, *_with_signatures(head, size, random))])


def _ssh(flow: _Flow, random: Random) -> Iterator[_Packet]:
    """An SSH flow carries signatures too, which must not be found."""
    greeting, (data, _) = b"SSH-2.0-generated_1.0\r\n", _with_signatures(b"", 6000, random)
    return flow.connection([(0, greeting, {}), (1, greeting, {}), (1, data, {})])


def _dns(flow: _Flow, random: Random) -> Iterator[_Packet]:
    number, question = random.getrandbits(16), b"\5files\4test\0\0\1\0\1"
    answer = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x0a\0\0\1"
    yield flow.udp(0, struct.pack("!6H", number, 0x0100, 1, 0, 0, 0) + question)
    yield flow.udp(1, struct.pack("!6H", number, 0x8180, 1, 1, 0, 0) + question + answer)


def _ntp(flow: _Flow, _: Random) -> Iterator[_Packet]:
    yield from (flow.udp(0, b"\x23" + bytes(47)), flow.udp(1, b"\x24\x02" + bytes(46)))


_KINDS = (
    *[("HTTP", 80, _http)] * 6,
    *[("DNS", 53, _dns)] * 2,
    ("SSH", 22, _ssh),
    ("NTP", 123, _ntp),
)


def _packets(flows: Counter[str]) -> Iterator[tuple[str, _Packet]]:
    """Endless packets, each with its protocol. `flows` counts the flows that have begun."""
    random, numbers = Random(1), itertools.count()
    active: list[tuple[str, Iterator[_Packet]]] = [("", iter(()))] * _CONCURRENT_FLOWS
    while True:
        name, rest = active[place := random.randrange(_CONCURRENT_FLOWS)]
        if (sent := next(rest, None)) is None:
            name, port, script = random.choice(_KINDS)
            active[place] = name, (rest := script(_Flow(next(numbers), port, random), random))
            flows[name] += 1
            sent = next(rest)
        yield name, sent


def make_traffic(recipe: Traffic, context: GeneratorContext) -> None:
    packets, sizes, flows = Counter[str](), Counter[str](), Counter[str]()
    planted: list[tuple[int, int]] = []
    with context.target.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))
        for number, (name, sent) in enumerate(itertools.islice(_packets(flows), recipe.packets), 1):
            size = len(sent.frame)
            file.write(struct.pack("<4I", *divmod(number * _GAP_US, 10**6), size, size))
            file.write(sent.frame)
            packets[name] += 1
            sizes[name] += size
            planted += [(number, each) for each in sent.completes if each <= _USUAL_SIGNATURES]
            if number % 10_000 == 0:
                context.observer.advance(number / recipe.packets, f"{number:,} packets")
    if recipe.answers == "signatures":
        context.write_answers("packet,signature", planted)
    else:
        totals = ((name, packets[name], sizes[name], flows[name]) for name in sorted(packets))
        context.write_answers("protocol,packets,bytes,flows", totals)


def find_fault(recipe: Traffic, answers: Table, output: Table, items: int) -> str | None:
    passes, rest = divmod(items, recipe.packets)
    if recipe.answers == "signatures":
        planted = [
            (packet, int(row["signature"]))
            for start in range(0, items, recipe.packets)
            for row in answers
            if (packet := start + int(row["packet"])) <= items
        ]
        found = [(int(row["packet"]), int(row["signature"])) for row in output]
        for one, other in itertools.zip_longest(planted, found):
            if one != other:
                return f"as (packet, signature), {one} was planted and {other} was found"
        return None
    if (counted := sum(int(row["packets"]) for row in output)) != items:
        return f"it counted {counted} packets, of {items}"
    expected = [
        {k: x if k == "protocol" else str(int(x) * passes) for k, x in row.items()}
        for row in answers
    ]
    if not rest and output != expected:
        return f"it counted {output}, and the traffic has {expected}"
    return None
