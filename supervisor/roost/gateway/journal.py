"""A launch's calls and events, in a file that the daemon reads when it can. It holds no key and no body."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from roost.gateway.messages import JOURNAL, JournalCall


class Journal:
    def __init__(self, folder: str, tell: Callable[[], None]) -> None:
        self._file = os.open(Path(folder, JOURNAL), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._tell = tell
        self._size = os.fstat(self._file).st_size
        self._unwritten = bytearray(b"\n" if self._size else b"")  # a gateway that died may have left half a line
        self.billed = 0  # where the last line that has tokens ends

    def call(self, call: JournalCall) -> None:
        self._append({"call": call})
        if call["usage"]:
            self.billed = self._size

    def event(self, kind: str, **data: object) -> None:
        self._append({"event": kind, "data": data})

    def close(self) -> None:
        os.close(self._file)
        self._file = -1

    def _append(self, entry: object) -> None:
        self._unwritten += json.dumps(entry).encode() + b"\n"
        with suppress(OSError):  # a full disk must not fail a call; the line goes out with a later one
            written = os.write(self._file, self._unwritten)
            del self._unwritten[:written]
            self._size += written
            self._tell()
