"""The values of the flags that say how to reach another program, and how to read its answers."""

import re

from spbench._util import values

LOOPBACK = "127.0.0.1"
BY_ORDER, NO_MATCHING = "order", "none"
_ADDRESS = re.compile(r"(?:(?:\[(?P<ipv6>[\w:.%]+)\]|(?P<host>[\w.-]+)):)?(?P<port>\d+)", re.ASCII)

Endpoint = tuple[str, int]


def _endpoint(text: str, least_port: int) -> Endpoint:
    if not (found := _ADDRESS.fullmatch(text.strip())):
        raise ValueError("an address is HOST:PORT, or a port on loopback.")
    host = found["ipv6"] or found["host"] or LOOPBACK
    return host, values.integer(found["port"], least_port, 65535)


def listen_at(text: str) -> list[Endpoint]:
    """One or two places. The second is a port on the host of the first."""
    first, *more = text.split(",")
    if len(more) > 1:
        raise ValueError("give one port, or one for the input and one for the output.")
    host, port = _endpoint(first, 0)
    return [(host, port), *((host, values.integer(each, 0, 65535)) for each in more)]


def connect_to(text: str) -> Endpoint:
    return _endpoint(text, 1)


def listening(value: object) -> str:
    listen_at(text := str(value).replace(" ", ""))
    return text


def connecting(value: object) -> str:
    connect_to(text := str(value).strip())
    return text


def brokers(value: object) -> str:
    """Only hosts and ports are taken, so that a password in a URL is never stored."""
    members = [str(each).strip() for each in values.parts(value)]
    if not members or not all(
        (x := _ADDRESS.fullmatch(each)) and x["port"] != each for each in members
    ):
        raise ValueError("each broker is HOST:PORT. A password goes in the file of -kafka-config.")
    return ",".join(members)


def topics(value: object) -> str:
    names = [str(each).strip() for each in values.parts(value)]
    if len(names) != 2 or not all(re.fullmatch(r"[\w.-]{1,249}", x, re.ASCII) for x in names):
        raise ValueError("give the topic that the program reads, a comma, and the one it writes.")
    return ",".join(names)


def expression(value: object) -> str:
    """PCRE2 does the matching, and reports a fault in the expression when the run starts."""
    if not (text := str(value)):
        raise ValueError("it is empty.")
    return text


def matching(value: object) -> str:
    if (text := expression(value)).strip().lower() in (BY_ORDER, NO_MATCHING):
        return text.strip().lower()
    return text
