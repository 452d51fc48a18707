"""The query of the application `ysb`, over a pipe or a socket:

spbench exec -app ysb -program 'python3 ysb.py' -batch-size auto -test-result
spbench exec -app ysb -program 'python3 ysb.py' -batch-size auto -transport tcp
"""

import os
import socket
import sys
from collections import Counter
from collections.abc import Iterable
from typing import TextIO

WINDOW_MS, CAMPAIGNS, VIEW = 10_000, 100, "0"


def count_views(records: Iterable[str], results: TextIO) -> None:
    start = 0
    views: Counter[int] = Counter()

    def emit() -> None:
        results.writelines(f"{start},{start + WINDOW_MS},{key},{n}\n" for key, n in views.items())
        results.flush()
        views.clear()

    for record in records:
        time, _user, _page, ad, _address, _ad_type, action = record.rstrip().split(",")
        if int(time) >= start + WINDOW_MS:
            emit()
            start = int(time) // WINDOW_MS * WINDOW_MS
        if action == VIEW:
            views[int(ad) % CAMPAIGNS] += 1
    emit()


if os.environ.get("SPBENCH_TRANSPORT") == "tcp":
    address = os.environ["SPBENCH_IP"], int(os.environ["SPBENCH_PORT"])
    with socket.create_connection(address) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        count_views(connection.makefile("r"), connection.makefile("w"))
else:
    count_views(sys.stdin, sys.stdout)
