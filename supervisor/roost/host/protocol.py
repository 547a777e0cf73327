"""What a host and its peers share: file names, and one JSON object a line. It only grows, as hosts outlive upgrades."""

import json
from typing import Any

VERSION = 1
CAPABILITIES = ("passive", "parts", "inbox", "agent")  # the additions to the protocol that this host knows

SOCKET = "host.sock"
LOCK = "host.lock"
EXIT = "exit.json"
INBOX = "inbox.jsonl"

Message = dict[str, Any]

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def encode(message: Message) -> bytes:
    return _encode(message).encode() + b"\n"


# A key and its echo have short forms. Met with cold caches, JSON is a fifth of the time between the two.


def encode_typed(printable: bytes) -> bytes:
    return b"=" + printable + b"\n"


def encode_row(x: int, y: int, row: str) -> bytes:
    """A frame in which only the cursor and its row changed."""
    return f"+{x} {y} {row}\n".encode()


def _parse(line: str) -> Message:
    if line[:1] == "=":
        return {"op": "input", "data": line[1:]}
    if line[:1] == "+":
        x, y, row = line.split(" ", 2)
        return {"op": "frame", "cursor": (int(x), int(y)), "rows": ((int(y), row),)}
    try:
        message: Message = _decode(line)[0]
    except RecursionError:
        raise ValueError("The message is nested too deeply.") from None
    return message


class Decoder:
    def __init__(self) -> None:
        self._begun: list[bytes] = []

    def feed(self, data: bytes) -> list[Message]:
        """The messages that end in `data`. Raises ValueError if one is malformed."""
        *lines, rest = data.split(b"\n")
        if lines and self._begun:
            lines[0] = b"".join([*self._begun, lines[0]])
            self._begun.clear()
        if rest:
            self._begun.append(rest)
        return [_parse(line.decode()) for line in lines]
