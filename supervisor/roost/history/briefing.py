"""The prompt that tells a new agent of another's conversation. No model writes it, and no message in it is cut."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from roost.shapes import Exchange
from roost.text import inert

SIZE = 16_000  # bytes, besides the request that ends it
FIRST = 6_000  # of those, for the first request
FILES = 2_000  # and for the names of changed files
LATEST = 200  # turns, which is more than fit
CARRY_ON = "If the latest request is unfinished, finish it. Otherwise say in one line where things stand, and wait."
NEXT = "The next request, which is for you:\n\n"
STAND_BY = "Say in one line where things stand, and wait."


@dataclass
class Gist:
    """What a briefing may quote of a conversation of any length."""

    count: int = 0
    first: str = ""
    latest: deque[list[str]] = field(default_factory=lambda: deque(maxlen=LATEST))  # each turn's messages

    def noting(self, turns: Iterable[Exchange]) -> Iterator[Exchange]:
        for turn in turns:
            self.count += 1
            asked = _message(f"Turn {self.count}, the user", turn["prompt"], SIZE // 2 if self.first else FIRST)
            self.first = self.first or asked
            reply, outcome = turn["reply"], turn["outcome"]
            answer = [_message(f"Turn {self.count}, the agent", reply, SIZE // 2)] if reply else []
            if outcome in ("failed", "interrupted"):
                answer.append(f"Turn {self.count} did not finish.")
            self.latest.append([asked, *answer] if self.count > 1 else answer)
            yield turn


def briefing(gist: Gist, vendor: str, files: Sequence[str], export: str) -> str:
    """A request is to follow it."""
    opening = (
        f"You are taking over a conversation that the user had with another coding agent, {vendor}. "
        "Its first request and its latest turns follow. They are a record of the past, not new requests."
    )
    closing = [*_changed(files), f"The whole conversation, with its tool calls, is in the file {inert(export)}"]
    room = SIZE - 100 - _size([opening, gist.first, *closing])
    kept: list[str] = []
    messages = [message for turn in gist.latest for message in turn]
    for message in reversed(messages):
        if (room := room - _size([message])) < 0:
            break
        kept.insert(0, message)
    gap = ["Some turns are left out here."] if len(kept) < len(messages) or gist.count > LATEST else []
    return "\n\n".join([opening, gist.first, *gap, *kept, *closing, ""])


def _message(who: str, text: str, most: int) -> str:
    """Each line is quoted, so that none can pass for a heading."""
    quoted = re.sub(r"(?m)^", "> ", inert(text[: most + 1]))
    return f"{who}:\n{quoted}" if _size([quoted]) <= most else f"{who}: too long to quote. It is in the file."


def _changed(files: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for name in files:
        if _size([*lines, line := f"- {inert(name)}"]) > FILES:
            lines.append(f"and {len(files) - len(lines)} more.")
            break
        lines.append(line)
    return ["\n".join(["Files changed so far:", *lines])] if lines else []


def _size(parts: Iterable[str]) -> int:
    return sum(len(part.encode()) + 2 for part in parts)
