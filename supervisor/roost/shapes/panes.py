"""Panes, their prompts and their turns."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.asks import Answered, Ask, Guard, OnAsk, Restrictions
from roost.shapes.limits import Budget, Hold, OnFail, Retrying
from roost.shapes.meanings import Advice, PaneName, PaneOrBranch, Time
from roost.shapes.pulls import PullRequest
from roost.shapes.steps import ToolStep, TurnAnswer
from roost.shapes.work import Changes, Check, LandingPhase

State = Literal["starting", "working", "awaiting_input", "idle", "unknown", "running", "exited"]
Awaited = Literal[State, "done"]  # done is idle, with nothing queued and no check or landing under way

Phase = Literal["starting", "live", "unreachable", "stopping", "exited"]
Outcome = Literal["completed", "interrupted", "failed"]

TaskState = Literal["waiting", "working", "checking", "reviewing", "ready", "landing", "done", "stuck", "dropped"]
PromptState = Literal["queued", "typing", "delivered", "uncertain", "refused", "cancelled"]


LONGEST_PROMPT = 1 << 20  # bytes of UTF-8


class Usage(TypedDict):
    """Tokens. `input` includes `cached`."""

    input: int
    cached: int
    output: int


class Error(TypedDict):
    """Why a turn or a launch failed: what to do, if roost knows, and the CLI's own words."""

    kind: str
    fix: Advice | None
    said: str
    actions: NotRequired[list[str]]  # in a pane's own `error`: the remedies that apply now


class PaneTask(TypedDict):
    name: str
    state: TaskState
    why: Advice | None


class Prompt(TypedDict):
    """One delivery of a message to one pane."""

    id: int
    pane: PaneName
    text: str
    state: PromptState
    why: Advice | None  # what holds it, or why it is uncertain, refused or cancelled
    turn: int | None
    message: str  # shared by the deliveries of one send
    sender: PaneName | None  # the pane that sent it
    queued_at: Time


class Pane(TypedDict):
    """`actions` are the remedies that apply now, the likeliest first. Each names a route of this pane:

    - `resume`, `stop`, `interrupt`, `handoff` and `fix`: the route of that name.
    - `budget`: `/budget` with `spent`. The `hold` has the `budget` that is spent, and its `team` if it is a team's.
    - `retry` and `cancel`: `/prompts/ID/retry` and `/prompts/ID/cancel`, for its `failed_prompt`.
    - `go`: `/release`.
    - `screen`: none, as it needs keys on its own screen.

    `doing` is the tool and summary of its newest running step, and `doing_since` is when that began. Both are null
    between steps, and unless it is `working`.
    """

    id: int
    name: str  # on another machine, its address, such as far:api
    machine: str | None  # None for this one
    vendor: str
    state: State
    phase: Phase  # of its launch; `unreachable` while its host or its machine does not answer
    since: Time  # when the state began
    cwd: str
    pid: int | None
    launch: str | None  # names the host that has the screen
    session: str | None
    version: str | None
    drift: str | None
    ask: Ask | None
    answered: Answered | None  # its last question that was answered through roost
    guard: Guard | None  # where the policy is applied: before every tool call, or only when the CLI asks
    doing: str | None  # while it is working: the tool and summary of its newest step that is running
    doing_since: Time | None
    subagents: int  # how many are at work
    queued: int
    held: Advice | None  # why the next prompt has not been typed
    usage: Usage
    estimated: bool  # the token counts are the CLI's guesses
    exit_code: int | None
    error: Error | None  # of the last turn, or of a launch that died
    earlier_error: Error | None  # of a turn before that, until somebody has looked
    unseen: Outcome | None  # how a turn ended that nobody has looked at; `failed` if any of several did
    task: PaneTask | None  # that it works on
    team: str | None
    parent: PaneName | None
    branch: str | None
    project: str  # the folder of its repository, or else its own
    port: int | None  # its ROOST_PORT
    changes: Changes | None  # all its work, as of its last turn
    check: Check | None  # of its files as they are; None once they have changed again
    checking: bool
    landing: LandingPhase | None  # of the landing that is under way
    conflicts: list[PaneOrBranch]  # the panes and branches that its work collides with
    pr: PullRequest | None  # of its worktree; of several, the one that most needs somebody
    budget: Budget | None
    budget_of: PaneName | None  # the pane whose budget that is, if it shares another's
    account: str | None
    on_limit: str
    on_fail: OnFail
    hold: Hold | None
    actions: list[str]  # the remedies that apply now, the likeliest first
    failed_prompt: Prompt | None  # the one that the actions `retry` and `cancel` are about; its text may be cut
    stamp: str | None  # names it as it is now, for the header Roost-Shown; None from an older machine
    limited_until: Time | None  # while its account is limited: when its waiting prompts are tried again
    retrying: Retrying | None
    moved_to: PaneName | None  # the pane that took over its work
    warnings: list[Advice]  # what does not work for it: checkpoints, its project's commands, its budget or a move
    restart: bool
    gateway: bool
    sandbox: bool
    notices: list[str]  # of its last turn


class Turn(TypedDict):
    id: int
    pane: PaneName
    session: str
    prompt: str
    outcome: Outcome | None
    reply: str | None
    steps: list[ToolStep]  # only the latest, if the first has a `number` above 1
    answers: list[TurnAnswer]  # those among these steps
    error: Error | None
    usage: Usage
    changes: Changes | None  # None while it runs, and where there are no checkpoints
    check: Check | None
    doubt: str | None  # why some of its changes may be someone else's
    undone: bool
    notices: list[str]  # roost's own words about it, never the agent's
    started_at: Time
    ended_at: Time | None


class Fact(TypedDict):
    source: str
    says: str


class Explanation(TypedDict):
    pane: PaneName
    state: State
    decided_by: Fact
    facts: list[Fact]
    problems: list[str]


class Screen(TypedDict):
    pane: PaneName
    text: str
    cursor: NotRequired[list[int] | None]  # in a stream: the characters before it, and its row; None while hidden


class Running(TypedDict):
    pane: PaneName
    folder: str  # where a shell has got to, or where an agent works
    programs: list[str]  # a shell's jobs, with the one in front first; none at its prompt, and for an agent


class Command(TypedDict):
    """A vendor's own command line."""

    argv: list[str]
    cwd: str
    env: dict[str, str]


class Restored(TypedDict):
    pane: PaneName
    error: str | None


class Caller(TypedDict):
    """Where a request comes from. A pane gets its caller's environment; the default is the daemon's.

    Without `umask`, it gets 022. Write a byte that is not UTF-8, in a variable or an argument, as Python does: as
    one of U+DC80 to U+DCFF, with JSON's escape.
    """

    env: NotRequired[dict[str, str]]
    umask: NotRequired[int]


class PushRequest(Caller):
    """git and the forge's CLI get the caller's environment; by default, that of the last push from the repository."""

    revision: NotRequired[str | None]  # or "latest"; by default the one whose diff was last shown, else the latest
    title: NotRequired[str | None]
    body: NotRequired[str | None]
    draft: NotRequired[bool]  # for a new pull request
    follow: NotRequired[bool]  # from now on. False leaves it as it is
    check: NotRequired[bool]
    detach: NotRequired[bool]  # it goes on even if the caller hangs up


class LandRequest(Caller):
    """The caller's environment is for the hooks and the check, and is used only if roost no longer has the pane's."""

    revision: NotRequired[str | None]  # or "latest"; by default the one whose diff was last shown, else the latest
    message: NotRequired[str | None]
    squash: NotRequired[bool]
    check: NotRequired[bool]
    remove: NotRequired[bool]  # the pane and the worktree, once it has landed
    dry_run: NotRequired[bool]
    wait: NotRequired[bool]  # false: answer once it is queued


class ExecRequest(Caller):
    command: list[str]


class PaneOptions(TypedDict):
    name: NotRequired[str | None]
    machine: NotRequired[str | None]  # start it there; `cwd` is then from the home there
    cwd: NotRequired[str | None]
    model: NotRequired[str | None]
    prompt: NotRequired[str | None]
    args: NotRequired[list[str]]
    session: NotRequired[str | None]  # resume this one
    restart: NotRequired[bool]
    worktree: NotRequired[str | bool | None]  # its branch, or true for one named as the pane is
    base: NotRequired[str | None]  # what the worktree's new branch starts from
    also: NotRequired[list[str] | None]  # further repositories, each to get a worktree on the same branch
    team: NotRequired[str | None]
    budget: NotRequired[Budget | None]
    account: NotRequired[str | None]
    on_limit: NotRequired[str | None]  # pause, continue, or VENDOR[:ACCOUNT], of which there may be several with commas
    on_fail: NotRequired[OnFail | None]
    mcp: NotRequired[bool]
    gateway: NotRequired[bool | None]  # by default, as the config says
    sandbox: NotRequired[bool | None]  # the same
    unattended: NotRequired[bool]  # nobody will answer, so its sandbox refuses a host that is not listed
    on_ask: NotRequired[OnAsk]  # for a tool call that the policy leaves open
    policy: NotRequired[Restrictions | None]  # rules besides those of its machine and its project
    owner: NotRequired[int | None]  # a pid; the pane is removed when that process ends
    parent: NotRequired[str | None]  # the ROOST_LAUNCH of the agent that asks; the new pane inherits from its pane
    size: NotRequired[list[int] | None]  # columns and rows


class NewPane(PaneOptions, Caller):
    """Without `cwd`, the pane starts in the `PWD` of `env`, or else in the user's home.

    Without `env` and `umask`, it gets the daemon's environment and a umask of 022.
    """

    vendor: str


class SendOptions(TypedDict):
    queue: NotRequired[bool]  # false: refuse if the pane cannot take it now
    attach: NotRequired[list[str]]  # images, by their absolute paths on the pane's machine
    interrupt: NotRequired[bool]  # cut the running turn, and go first
    key: NotRequired[str | None]  # for idempotency: a repeat sends nothing
    sender: NotRequired[str | None]  # the ROOST_LAUNCH of the agent that sends


class Message(SendOptions):
    """A prompt.

    `attach` has images, by their absolute paths on the pane's machine: 409 if its vendor takes none. With `queue`
    false, 409 unless the agent can take the prompt now. `interrupt` ends the running turn, and puts the prompt
    first.

    `key`, or the header `Idempotency-Key`, has up to 200 characters. If the pane has had that key before, the route
    returns that first prompt and sends nothing. With a different text, it answers 409.
    """

    text: str
