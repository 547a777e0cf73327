"""What the daemon and the gateway tell each other. An old gateway outlasts an upgrade, so these only gain fields.

On the gateway's socket, each line is `{"launch": TOKEN, VERB: VALUE}`. The daemon says `open` with a `Spec`, `terms`
with `Terms`, or `close`, and each is answered in order, with `error` or null. The gateway says `news` when a launch's
journal has grown. A journal's lines are `{"call": JournalCall}` and `{"event": KIND, "data": {...}}`.
"""

from typing import Literal, TypedDict

SOCKET, LOCK = "gateway.sock", "gateway.lock"  # in the state folder
JOURNAL = "gateway.jsonl"  # in a launch's folder
HUNG_UP = 499  # the status of a call that the CLI gave up
BROKEN = 502  # of one that the provider could not be reached for, or did not finish

Count = Literal["input", "output", "cached", "cache_write", "cache_write_1h", "reasoning"]
Counts = dict[Count, int]


class Spec(TypedDict):
    """One generation. Its upstream and proxy may hold passwords, so it is never written to disk."""

    port: int
    secret: str
    upstream: str  # a scheme, host and port
    proxy: str | None
    certificates: list[str]  # files and folders to trust, besides the system's
    folder: str  # the launch's
    host_lock: str
    session_header: str | None
    child_header: str | None
    parent_query: str | None  # with this, only the pane's sessions and their descendants are admitted


class Terms(TypedDict):
    """On which calls are admitted."""

    sessions: list[str]
    store: str | None  # where their children are recorded
    sealed: bool
    spent: str | None  # why the budget allows no more
    judged: int | None  # how much of the journal that verdict has seen; None without a budget


class JournalCall(TypedDict):
    """A model call as far as it has got. A later line with the same key replaces it."""

    key: str
    at: float
    session: str | None
    child: bool
    model: str | None
    status: int | None
    usage: Counts | None
    first_byte: float | None
    seconds: float | None
    resets_at: float | None
    refused: bool  # by the gateway, so the provider never saw it
