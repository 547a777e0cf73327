"""What a host says, as typed values."""

import json
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from roost.host import protocol
from roost.host.protocol import Message


class Hello(NamedTuple):
    pid: int
    host_pid: int
    capabilities: frozenset[str]

    @property
    def supported(self) -> bool:
        """A host of roost 0.1 names no capability. It can only be stopped."""
        return bool(self.capabilities)


class Match(NamedTuple):
    """A rule that holds."""

    text: str
    since: float


class Terminal(NamedTuple):
    """What a pane's terminal shows and has been sent. On the wire this is `facts`."""

    matches: Mapping[str, Match] = {}
    status: Mapping[str, Any] | None = None  # the latest OSC 7501 report
    entered_at: float = 0
    foreground: int | None = None
    draft: bool = False

    @classmethod
    def of(cls, wire: Message) -> "Terminal":
        matches = {name: Match(found["text"], found["since"]) for name, found in wire["matches"].items()}
        return cls(matches, wire["status"], wire["entered_at"], wire["foreground"], wire["draft"])


class Typed(NamedTuple):
    """What became of a prompt or of some keys."""

    typed: bool
    why: str | None = None  # if not: `not_ready`, or `typing` while a person is
    entered: bool = True  # false if a question opened between the text and its Enter

    @classmethod
    def of(cls, wire: Message) -> "Typed":
        return cls(wire["typed"], wire.get("why"), wire.get("entered", True))


class Exit(NamedTuple):
    """How a pane's program ended, and its last screen."""

    code: int
    at: float = 0
    hangup: bool = False  # the host itself was told to go, as at a shutdown
    input_at: float = 0
    entered: bool = False  # Enter was ever pressed
    text: str = ""
    ansi: str = ""

    @property
    def signalled(self) -> bool:
        """A launcher reports its child's signal as a shell does, so the two are not told apart."""
        return self.code - 128 in signal.valid_signals()

    @classmethod
    def of(cls, wire: Message) -> "Exit":
        entered = bool(wire["facts"]["entered_at"])
        return cls(wire["code"], wire["at"], wire["hangup"], wire["input_at"], entered, wire["text"], wire["ansi"])

    @classmethod
    def left_in(cls, folder: Path) -> "Exit | None":
        """None if the host still runs its program, or was killed."""
        try:
            return cls.of(json.loads((folder / protocol.EXIT).read_bytes()))
        except (OSError, ValueError, LookupError, TypeError):
            return None
