"""The store: one file of JSON lines for each session, which begins with how to reach it again."""

import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roost.errors import Invalid


@dataclass(frozen=True)
class Journal:
    path: Path

    def header(self) -> tuple[str, list[str]]:
        """The agent's own id for the session, and the agent's command."""
        try:
            with self.path.open("rb") as file:
                header = json.loads(file.readline())
            return header["session"], header["command"]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise Invalid(f"Cannot resume from {self.path}: {error}") from None

    def add(self, kind: str, **fields: Any) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        line = json.dumps({"type": kind, "at": time.time(), **fields}).encode() + b"\n"
        with open(self.path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"  # by a crash
            file.write(b"\n" + line if torn else line)
