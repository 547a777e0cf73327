"""Sessions and usage, across the CLIs' stores."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.meanings import PaneName, Time
from roost.shapes.panes import Caller, Error, Outcome, Usage

Grouping = Literal["pane", "vendor", "account", "model", "project", "day"]


class StoredSession(TypedDict):
    """`prompt` has the first 500 characters of its first prompt. `pane` is the pane whose latest session it is, and
    `open` says whether that pane is running.
    """

    vendor: str
    account: str | None
    session: str
    cwd: str | None
    prompt: str  # how the first one begins
    updated_at: Time
    pane: PaneName | None  # the pane whose latest session this is
    open: bool  # that pane is running


class Hit(TypedDict):
    """A session that a search found, and the message that fits best."""

    vendor: str
    account: str | None
    session: str
    cwd: str | None
    at: Time
    snippet: str
    machine: NotRequired[str]  # if it is on another one


class UsageRow(TypedDict):
    """A row of `roost usage`, whose CSV has the same fields, with `key` named after `--by`.

    `key` is null if the CLI did not store it, or for calls outside any pane. `input` includes `cached` and
    `cache_write`, and `output` includes `reasoning`. `cost` is the dollars of the calls that have a price, and is
    null if none has, or `unknown` in CSV. `unpriced_calls` counts the others. `estimated` says that some counts are
    a CLI's guesses.
    """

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


class ToolCall(TypedDict):
    name: str
    arguments: dict[str, Any]  # as the CLI names them
    result: str | None  # None if the CLI stored none
    failed: bool


class Exchange(TypedDict):
    """A turn, less what only a pane's has."""

    session: str
    prompt: str
    outcome: Outcome | None
    reply: str | None
    error: Error | None
    usage: Usage
    started_at: Time | None
    ended_at: Time | None
    tools: NotRequired[list[ToolCall]]  # if they were asked for


class Handoff(Caller):
    vendor: str
    account: NotRequired[str | None]
    name: NotRequired[str | None]  # of the new pane


class Fork(Caller):
    name: NotRequired[str | None]  # of the new pane
    worktree: NotRequired[str | None]  # a new branch, which starts with the pane's uncommitted changes


class Transcript(TypedDict):
    pane: PaneName | None
    vendor: str
    session: str | None
    cwd: str | None
    turns: list[Exchange]
