"""One class for each table."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from roost import shapes


@dataclass(frozen=True, kw_only=True)
class Row:
    table: ClassVar[str]
    id: int = 0  # until it is inserted


@dataclass(frozen=True, kw_only=True)
class PaneRow(Row):
    table = "panes"
    name: str
    vendor: str
    cwd: str
    model: str | None = None
    args: list[str] = field(default_factory=list)
    task_taken: bool = False  # a CLI has had any task that is among its arguments
    mcp: bool = False
    gateway: bool = False
    sandbox: bool = False
    unattended: bool = False
    restart: bool = False
    team: str | None = None
    parent: int | None = None
    depth: int = 0
    branch: str | None = None
    task: shapes.PaneTask | None = None
    port: int | None = None
    budget: shapes.Budget | None = None  # the nearest of those that cover it
    budget_of: int | None = None  # the pane that was given that one
    account: str | None = None
    on_limit: str | None = None
    on_fail: shapes.OnFail = "go"
    failure_hold: str | None = None  # why a failure has stopped its queue, until the user lets it go on
    check_waived: bool = False  # the user has let its queue go past the check that failed last
    hold: shapes.Hold | None = None  # of all that holds its queue, the one that is shown
    limited_until: float | None = None
    retrying: shapes.Retrying | None = None
    moved_to: int | None = None
    warning: str | None = None
    fork_of: str | None = None  # the session that its own begins as a copy of
    copied_until: float | None = None  # the time of that one's last record
    owner: list[Any] | None = None  # the pid and start time of the process that it must not outlive
    on_ask: shapes.OnAsk = "wait"
    policy: dict[str, list[str]] = field(default_factory=dict)  # rules that it inherited, or was given by `--always`
    stopped: bool = False  # on purpose; this seals its queue
    restarts: int = 0
    restart_at: float | None = None
    state: shapes.State = "starting"
    since: float
    ask: shapes.Ask | None = None
    answered: list[shapes.Answered] = field(default_factory=list)  # the latest
    why_waiting: str | None = None  # why its next prompt has not been typed, even if that needs nobody
    error: shapes.Error | None = None
    unseen: shapes.Outcome | None = None
    waited: float = 0  # seconds of its turns for which its earlier questions were open


@dataclass(frozen=True, kw_only=True)
class Launch(Row):
    """One run of a program. A guest is an agent typed by hand in a shell pane; it shares the shell's host."""

    table = "launches"
    pane: int
    token: str  # names the host, and is listed
    secret: str = field(default="", repr=False)  # by which its processes are known; it is never listed
    guest: bool = False
    vendor: str
    cwd: str
    pid: int | None = None
    store: str | None = None
    store_env: dict[str, str | None] = field(default_factory=dict)  # the variables that put the store there
    moved: bool = False  # its process led to another store than its pane's environment does
    marker: str
    marker_due: bool = False  # the next prompt is to carry it
    version: str | None = None
    drift: str | None = None
    guard: shapes.Guard | None = None
    estimates: bool = False
    subagents: list[str] = field(default_factory=list)  # those at work in the background, even if their turn is over
    started_at: float
    ended_at: float | None = None
    exit_code: int | None = None
    entered: bool = False  # Enter was pressed in it, and there may be a conversation
    cut_off: bool = False  # it ended by nobody's choice, so `restore` brings it back


@dataclass(frozen=True, kw_only=True)
class Binding(Row):
    """The interval for which a launch had one session."""

    table = "bindings"
    launch: int
    session: str
    created_at: float | None = None  # the session's, as some CLIs use an id again
    how: str
    cursor: dict[str, Any] = field(default_factory=dict)
    turn: int | None = None  # the turn of the last prompt before the cursor
    history_before: float | None = None  # until the store is first read to its end: older records are not this pane's
    started_at: float
    ended_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class Turn(Row):
    table = "turns"
    pane: int
    session: str
    key: str
    prompt: str
    reply: str | None = None
    step: str | None = None  # of the reply's last piece
    remark: str | None = None  # what the model has said since its last tool call, besides its reply
    likely: shapes.Outcome | None = None  # how the store says it ended, unless it goes on
    said: str | None = None
    code: str | None = None  # the store's type for the error that `said` tells of
    resets_at: float | None = None  # when the limit that it met lifts, if more than `said` tells of that
    unprompted: bool = False  # the CLI began it by itself
    acted: bool = False  # it has called a tool
    announced: bool = False  # the features have been told of its start
    judged: bool = False  # they have been told of its end, and have set going what follows from it
    unseen_failure: bool = False  # it failed, and the user has not yet looked
    subagents: dict[str, str] = field(default_factory=dict)  # how each stands; see `subagents.py`
    outcome: shapes.Outcome | None = None
    error: shapes.Error | None = None
    started_at: float
    ended_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class CallRow(Row):
    """The tokens of one call to a model."""

    table = "calls"
    pane: int
    key: str
    turn: int | None
    model: str | None
    input: int
    output: int
    cached: int
    cache_write: int
    cache_write_1h: int
    reasoning: int
    cost: float | None


@dataclass(frozen=True, kw_only=True)
class Prompt(Row):
    table = "prompts"
    pane: int
    text: str
    message: str
    sender: str | None = None
    urgent: bool = False
    waited: bool = False  # it was queued when its account was last refused
    tries: int = 0  # how many times a limit has cut its work short
    sequel: int | None = None  # the prompt that took it up after a limit
    as_text: bool = False  # it looks like a slash command, but the CLI has no such
    state: shapes.PromptState = "queued"
    why: str | None = None
    attempt: int = 0
    ticket: str = ""  # new for each attempt; the host types a ticket only once
    turn: int | None = None
    queued_at: float
    typed_at: float | None = None  # None while `typing` means that the host has not yet said so
