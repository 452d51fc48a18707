"""The end of what a user's program printed, which often has the cause of its failure."""

import re

_LAST_LINES, _LAST_BYTES = 3, 500


def with_last_words(message: str, log: bytes) -> str:
    said = log[-_LAST_BYTES:].decode(errors="replace").strip().splitlines()[-_LAST_LINES:]
    plain = (re.sub(r"\x1b\[[\d;]*m", "", line) for line in said)
    printable = ("".join(x if x.isprintable() else " " for x in line).strip() for line in plain)
    return f"{message.rstrip('.')}. Its last words: {' / '.join(printable)}" if said else message
