"""Stored JSON, as Python's values."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

Decode = Callable[[bytes | str], Any]


@cache
def decoder() -> Decode:
    """What `json.loads` gives or raises, in a quarter of its time. Not loaded until there is something to read."""
    import msgspec.json

    strictly = msgspec.json.Decoder().decode

    def decode(stored: bytes | str) -> Any:
        try:
            return strictly(stored)
        except (ValueError, RecursionError):  # CLIs also write half a surrogate pair, NaN and a byte order mark
            return json.loads(stored)

    return decode
