"""The JSON that roost takes and gives, the same for `--json`, HTTP, MCP and the Python client. Times are seconds."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic refuses the standard one before Python 3.12

State = Literal["starting", "working", "awaiting_input", "idle", "unknown", "running", "exited"]
Outcome = Literal["completed", "interrupted", "failed"]
PromptState = Literal["queued", "typing", "delivered", "uncertain", "cancelled"]
Grouping = Literal["pane", "vendor", "model", "project", "day"]

LONGEST_PROMPT = 1 << 20  # bytes of UTF-8
LONGEST_BODY = 8 << 20  # of a request; JSON may spend six bytes on each of a prompt's


class Usage(TypedDict):
    """Tokens. `input` includes `cached`."""

    input: int
    cached: int
    output: int


class Ask(TypedDict):
    id: str
    kind: str
    text: str


class Error(TypedDict):
    """Why a turn or a launch failed: what to do, if roost knows, and the CLI's own words."""

    kind: str
    fix: str | None
    said: str


class Budget(TypedDict):
    tokens: NotRequired[int]
    dollars: NotRequired[float]


class Pane(TypedDict):
    id: int
    name: str
    vendor: str
    state: State
    since: float  # when the state began
    cwd: str
    pid: int | None
    launch: str | None  # names the host that has the screen
    session: str | None
    version: str | None
    drift: str | None
    ask: Ask | None
    queued: int
    held: str | None  # why the next prompt has not been typed
    usage: Usage
    estimated: bool  # the token counts are the CLI's guesses
    exit_code: int | None
    error: Error | None  # of the last turn, or of a launch that died
    unseen: Outcome | None  # how a turn ended that nobody has looked at
    team: str | None
    parent: str | None
    branch: str | None
    budget: Budget | None
    restart: bool


class Turn(TypedDict):
    id: int
    pane: str
    session: str
    prompt: str
    outcome: Outcome | None
    reply: str | None
    error: Error | None
    usage: Usage
    started_at: float
    ended_at: float | None


class Prompt(TypedDict):
    """One delivery of a message to one pane."""

    id: int
    pane: str
    text: str
    state: PromptState
    why: str | None  # what holds it, or why it is uncertain or cancelled
    turn: int | None
    message: str  # shared by the deliveries of one send
    sender: str | None  # the pane that sent it
    queued_at: float


class Event(TypedDict):
    seq: int
    at: float
    kind: str
    pane: str | None
    data: dict[str, Any]


class Fact(TypedDict):
    source: str
    says: str


class Explanation(TypedDict):
    pane: str
    state: State
    decided_by: Fact
    facts: list[Fact]
    problems: list[str]


class Screen(TypedDict):
    pane: str
    text: str


class Layout(TypedDict):
    revision: int
    document: dict[str, Any]


class Daemon(TypedDict):
    pid: int
    version: str
    socket: str


class Vendor(TypedDict):
    name: str
    path: str | None  # None if it is not installed
    version: str | None
    tier: str | None
    evidence: Literal["live", "source"]
    drift: str | None
    problem: str | None  # why it cannot be launched, and how to install it


class Command(TypedDict):
    """A vendor's own command line."""

    argv: list[str]
    cwd: str
    env: dict[str, str]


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


class Restored(TypedDict):
    pane: str
    error: str | None


class Listener(TypedDict):
    url: str
    token_file: str


class Worktree(TypedDict):
    branch: str
    path: str
    repository: str
    panes: list[str]
    changes: int  # uncommitted and untracked files
    unmerged: int  # commits
    kept: str | None  # why a prune leaves it; None if a prune removes it


class StoreReader(TypedDict):
    vendor: str
    location: str
    problems: list[str]


class Problem(TypedDict):
    pane: str | None  # None if it is the daemon's own
    says: str


class Start(TypedDict):
    """What the daemon found when it started: the panes that still ran, those that did not, and what it mended."""

    adopted: list[str]
    lost: list[str]
    repaired: list[str]


class Diagnostics(TypedDict):
    daemon: Daemon
    listener: Listener | None
    vendors: list[Vendor]
    readers: list[StoreReader]
    stuck: list[Prompt]  # with their texts cut short
    problems: list[Problem]
    last_start: Start


class Caller(TypedDict):
    """Where a request comes from. A pane gets its caller's environment; the default is the daemon's."""

    env: NotRequired[dict[str, str]]
    umask: NotRequired[int]


class PaneOptions(TypedDict):
    name: NotRequired[str | None]
    cwd: NotRequired[str | None]
    model: NotRequired[str | None]
    prompt: NotRequired[str | None]
    args: NotRequired[list[str]]
    session: NotRequired[str | None]  # resume this one
    restart: NotRequired[bool]
    worktree: NotRequired[str | None]
    team: NotRequired[str | None]
    budget: NotRequired[Budget | None]
    mcp: NotRequired[bool]
    owner: NotRequired[int | None]  # a pid; the pane is removed when that process ends
    parent: NotRequired[str | None]  # the launch of the agent that asks; the new pane inherits from its pane
    size: NotRequired[list[int] | None]  # columns and rows


class NewPane(PaneOptions, Caller):
    vendor: str


class SendOptions(TypedDict):
    queue: NotRequired[bool]  # false: refuse if the pane cannot take it now
    interrupt: NotRequired[bool]  # cut the running turn, and go first
    key: NotRequired[str | None]  # for idempotency: a repeat sends nothing
    sender: NotRequired[str | None]  # the launch of the agent that sends


class Message(SendOptions):
    text: str
