"""What every kind of store can do, and the part of reading that they share."""

import heapq
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from roost.errors import RoostError
from roost.vendor import (
    Continued,
    Event,
    Opened,
    Prompted,
    Record,
    Remarked,
    Remembering,
    Subagent,
    ToolCalled,
    ToolReturned,
    Usage,
)
from roost.vendor.store import Read

Bookmark = Mapping[str, Any]  # plain JSON: how far each part of a session has been read; empty at the start
COUNTS = ("input", "output", "cached", "cache_write", "cache_write_1h", "reasoning")
LARGEST = 1 << 48  # of a count, a cost or a time; sums of them still fit SQLite's integers
NUMBER = int | float
NUMBERS = {*COUNTS, "cost", "at", "used_percent", "minutes", "resets_at"}
TEXTS = {"text", "reply", "said", "code", "model", "cwd", "session", "parent", "name"}


class StoreProblem(RoostError):
    """The store is missing, locked, corrupt or unfamiliar."""


@dataclass(frozen=True)
class Session:
    id: str
    updated_at: float
    created_at: float | None = None
    name: str | None = None
    cwd: str | None = None  # a transcript has it in its `Opened` event instead


@dataclass
class Part:
    """One read of one file or query. `place` is its share of the cursor."""

    name: str
    place: dict[str, Any]
    events: list[Event] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    more: bool = False
    after: float = 0  # a quick subagent may finish before its start is stored, so its events wait for that time

    @property
    def children(self) -> dict[str, float]:
        """The sessions of the subagents that it has named so far, and when."""
        return dict(self.place.get("children", {}))

    def take(self, read: Read, record: Record, position: object) -> None:
        """Add a record's events, each prompt and call with a key by which a rescan knows it."""
        try:
            if isinstance(read, Remembering):
                self.place["memory"] = memory = dict(self.place.get("memory", {}))
                events = read(record, memory)
            else:
                events = read(record)
            taken: list[Event] = []
            for event in events:
                plain = type(event) is Usage and is_plain(event)
                taken.append(event if plain else self._keyed(_checked(event), position, len(taken)))
            self.events += taken
        except Exception as error:  # a record that the plugin has not met costs that record alone
            self.skip(position, error)

    def skip(self, position: object, error: Exception) -> None:
        self.skipped.append(f"an unfamiliar record in {self.name} at {position}: {error!r}")

    def _keyed(self, event: Event, position: object, number: int) -> Event:
        match event:
            case Prompted(key=None):
                self.place["prompts"] = count = self.place.get("prompts", 0) + 1
                return replace(event, key=f"{self.name}:{count}:{zlib.crc32(event.text.encode(errors='replace'))}")
            case Usage(total=True):
                before = self.place.get("total", {})
                self.place["total"] = now = {name: getattr(event, name) for name in COUNTS}
                step: dict[str, Any] = {name: max(0, now[name] - before.get(name, 0)) for name in COUNTS}
                key = f"{self.name}:{before.get('input')}:{event.input}:{event.output}"
                return replace(event, **step, total=False, key=key)
            case Usage(key=None) | Continued(woken=True, key=None):
                return replace(event, key=f"{self.name}:{position}.{number}")
            case Usage() if not isinstance(event.key, str):
                return replace(event, key=str(event.key))
            # A store may hold a null for any of these, which must not cost the rest of its record.
            case ToolCalled() if event.name is None or event.arguments is None or not isinstance(event.key, str):
                return replace(event, name=event.name or "", arguments=event.arguments or {}, key=str(event.key))
            case ToolReturned() if event.text is None or not isinstance(event.key, str):
                return replace(event, text=event.text or "", key=str(event.key))
            case Remarked(text=None):
                return replace(event, text="")
            case Subagent(session=str(child)) if child not in self.children:
                self.place["children"] = self.children | {child: event.at or 0}
        return event


@dataclass(frozen=True)
class Batch:
    events: list[Event]
    cursor: Bookmark
    more: bool  # a batch is bounded; read again
    skipped: list[str]


class Reader(ABC):
    shares_stamp = False  # a write to any session changes the stamp of all

    def __init__(self, location: Path) -> None:
        self.location = location

    def read(self, session: str, cursor: Bookmark) -> Batch:
        """The whole records written since `cursor`, as events in the order of time."""
        parts = self._parts(session, cursor)
        more = any(part.more for part in parts)
        return Batch(
            events=_merged(parts),
            cursor={**cursor, **{part.name: part.place for part in parts}},
            more=more,
            skipped=[skip for part in parts for skip in part.skipped],
        )

    def batches(self, session: str, cursor: Bookmark) -> Iterator[Batch]:
        """All that there is to read, in flat memory."""
        while True:
            batch = self.read(session, cursor)
            yield batch
            if not batch.more:
                return
            cursor = batch.cursor

    def first_prompt(self, session: str) -> Prompted | None:
        events = (event for batch in self.batches(session, {}) for event in batch.events)
        return next((event for event in events if isinstance(event, Prompted)), None)

    def header(self, session: str) -> Opened:
        return next((event for event in self.read(session, {}).events if isinstance(event, Opened)), Opened())

    def cwd_of(self, session: str) -> str | None:
        found = self.find(session)
        return (found.cwd or self.header(session).cwd) if found else None

    @abstractmethod
    def _parts(self, session: str, cursor: Bookmark) -> list[Part]:
        """The transcript first, and none after one that has `more`: tokens must wait for the turns they belong to."""

    @abstractmethod
    def sessions(self, since: float = 0) -> list[Session]:
        """The top-level sessions written to since then."""

    @abstractmethod
    def find(self, session: str) -> Session | None: ...

    @abstractmethod
    def records(self, session: str) -> Iterator[str]:
        """A session's own records, verbatim, each ending in a newline."""

    @abstractmethod
    def stamp(self, session: str | None) -> Hashable:
        """A cheap value that differs whenever there may be more to read."""

    @abstractmethod
    def folder(self, session: str | None) -> Path | None:
        """The folder in which a write to the session shows."""

    def puzzle(self, session: str, *, recognised: bool) -> Path | None:
        """For a session that gave no prompt and no call: its file, if that looks as though it should have.

        It is `recognised` if the plugin made something of its header.
        """
        return None

    def notes(self) -> list[str]:
        """What is odd about the store, but does not stop it being read."""
        return []

    def close(self) -> None:  # noqa: B027
        """Let go of what is held open."""


def is_plain(event: Usage) -> bool:
    """Whether it is what nearly all of a history's calls are, which `_checked` and `_keyed` would leave as it is."""
    if event.total or type(event.key) is not str or event.cost is not None:
        return False
    try:
        bits = event.input | event.output | event.cached | event.cache_write | event.cache_write_1h | event.reasoning
    except TypeError:
        return False
    if type(bits) is not int or type(event.at) is not float or type(event.model) is not str:
        return False
    return 0 <= bits < LARGEST and 0 <= event.at < LARGEST


def _checked(event: Event) -> Event:
    """A plugin passes on whatever was stored, and what cannot be recorded would stop all that follows it."""
    for name, value in vars(event).items():
        if value is None:
            continue
        if name in NUMBERS:
            if not (isinstance(value, NUMBER) and 0 <= value < LARGEST):
                raise ValueError(f"{name} is {str(value)[:40]}")
        elif name in TEXTS and not isinstance(value, str):
            raise ValueError(f"{name} is not text")
        elif name == "arguments" and not isinstance(value, Mapping):
            raise ValueError("a tool's arguments have no names")
    for window in getattr(event, "windows", ()):
        _checked(window)
    return event


def _merged(parts: list[Part]) -> list[Event]:
    if len(parts) == 1:
        return parts[0].events
    timelines = [_timed(part.events, math.inf if index else 0, part.after) for index, part in enumerate(parts)]
    return [event for _, event in heapq.merge(*timelines, key=lambda timed: timed[0])]


def _timed(events: Iterable[Event], at: float, after: float) -> Iterator[tuple[float, Event]]:
    for event in events:
        at = getattr(event, "at", None) or at
        yield max(at, after), event
