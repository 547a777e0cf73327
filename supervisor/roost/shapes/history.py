"""Sessions and usage, across the CLIs' stores."""

from typing import Literal

from typing_extensions import TypedDict

from roost.shapes.panes import Error, Outcome, Usage

Grouping = Literal["pane", "vendor", "model", "project", "day"]


class StoredSession(TypedDict):
    vendor: str
    session: str
    cwd: str | None
    prompt: str  # how the first one begins
    updated_at: float
    pane: str | None  # the pane whose latest session this is
    open: bool  # that pane is running


class UsageRow(TypedDict):
    key: str | None  # None for calls outside any pane, or whose model or folder is not stored
    calls: int
    input: int  # includes `cached` and `cache_write`
    cached: int
    cache_write: int
    output: int  # includes `reasoning`
    reasoning: int
    cost: float | None  # dollars, for the calls whose price is known; None if none's is
    unpriced_calls: int
    estimated: bool  # some of the counts are a CLI's guesses


class Exchange(TypedDict):
    """A turn, less what only a pane's has."""

    session: str
    prompt: str
    outcome: Outcome | None
    reply: str | None
    error: Error | None
    usage: Usage
    started_at: float | None
    ended_at: float | None


class Transcript(TypedDict):
    pane: str | None
    vendor: str
    session: str | None
    cwd: str | None
    turns: list[Exchange]
