"""What a host and its peers share: file names, and one JSON object a line. It only grows, as hosts outlive upgrades."""

import json
from typing import Any

VERSION = 1

SOCKET = "host.sock"
LOCK = "host.lock"
EXIT = "exit.json"

Message = dict[str, Any]

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = json.JSONDecoder().raw_decode


def encode(message: Message) -> bytes:
    return _encode(message).encode() + b"\n"


class Decoder:
    def __init__(self) -> None:
        self._begun: list[bytes] = []

    def feed(self, data: bytes) -> list[Message]:
        """The messages that end in `data`. Raises ValueError if one is not JSON."""
        *lines, rest = data.split(b"\n")
        if lines and self._begun:
            lines[0] = b"".join([*self._begun, lines[0]])
            self._begun.clear()
        if rest:
            self._begun.append(rest)
        return [_decode(line.decode())[0] for line in lines]
