"""The daemon as a whole."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.meanings import PaneName, Time
from roost.shapes.panes import Prompt

LONGEST_BODY = 8 << 20  # of a request; JSON may spend six bytes on each of a prompt's


class Event(TypedDict):
    """One change. Each `kind` is listed here with its `data`. Ignore kinds and fields that you do not know.

    - `pane.created`: `vendor`, `cwd`
    - `pane.state`, `pane.held`: `state`, `ask`, and `held`, which says why the next prompt waits
    - `pane.renamed`: `was`
    - `pane.seen`, `pane.unseen`, `pane.stopped`, `pane.removed`
    - `launch.started`: `vendor`, `pid`
    - `launch.exited`: `exit_code`, `error`
    - `session.bound`: `session`, `how`
    - `prompt.queued`: `prompt`, and `sender` unless it is a retry
    - `prompt.typing`, `.delivered`, `.uncertain`, `.refused`, `.cancelled`: `prompt`, `turn`, `why`
    - `turn.started`: `turn`, `excerpt` of the prompt
    - `turn.steps`: `turn`, and how many `steps` it has. One or more have begun or ended, or a question was answered
    - `turn.subagents`: `turn`, and how many `subagents` it now has at work
    - `turn.ended`: `turn`, `outcome`, `excerpt` of the reply or error, `usage`
    - `usage.recorded`: `turn`, `input`, `cached`, `output`
    - `ask.answered`: `ask`, `approved`, `by`, `device`
    - `approval.revoked`: `id`
    - `call.decided`: `command`, `decision`, `by`, `rule`
    - `pane.guard`: `guard`
    - `machine.connected`, `.unreachable`, `.removed`: `machine`, `error`. The first such event has no `pane`. One
      follows for each pane of that machine
    - `prompt.kept`: `prompt`, which waits here for a lost machine
    - `budget.set`: `budget`, and `team` if it is a team's
    - `budget.passed`: `why`
    - `limit.met`: `vendor`, `account`, `until`, `resets_at`
    - `limit.lifted`: `vendor`, `account`
    - `pane.hold`, `pane.retrying`, `pane.warning`: The pane's field of the same name, which is null when that ends
    - `pane.limited`: `until`, which is null when the limit lifts
    - `queue.halted`: The `turn` that failed, under `--on-fail hold`
    - `queue.released`
    - `pane.derived`: `from`, the pane that it was forked or handed off from
    - `pane.moved`: `to`, the pane that took over its work
    - `move.failed`, `restart.gave_up`: `why`
    - `restart.planned`: `attempt`, `delay`. The attempt is 0 for a restart that stops subagents
    - `work.changed`, `check.started`, `check.ended`: The pane's `changes`, and whether its check `passed`
    - `work.undone`, `work.redone`: `turns`
    - `landing.changed`: `landing`, `branch`, `phase`
    - `pr.changed`: `name`, by which it was pushed
    - `task.changed`: `task`, `state`, `why`
    - `tasks.added`, `backlog.changed`, `review.ended`: `tasks`; `project`, `running`; `review`, `verdict`
    - `pane.task`: Its task has let it go
    - `comments.changed`: `waiting`, a count
    - `work.landed`: `base`, `before`, `commit`
    - `conflicts.changed`: `conflicts`
    - `worktree.assigned`, `worktree.removed`: `branch`, `path`
    - `device.changed`: `device`, whose access or notifications have changed
    - `layout.saved`: `revision`
    - `gateway.opened`, `.sealed`, `.closed`
    - `gateway.called`: `call`, `status`, `model`, `child`
    - `gateway.waiting`: `session`, which the gateway does not yet recognise
    - `gateway.registered`: `session`, and the `parent` that it descends from
    - `gateway.admitted`: `session`, of a subagent or of a request that had waited
    - `gateway.refused`: `session`, `code`
    """

    seq: int
    at: Time
    kind: str
    pane: PaneName | None
    data: dict[str, Any]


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
    tier: str | None  # the one that its real CLI has proven; L0 is none
    declared: str | None  # the tier that its plugin claims
    evidence: Literal["live", "source"]
    drift: str | None
    problem: str | None  # why it cannot be launched, and how to install it
    install: NotRequired[str]  # how to get it, if it is not installed
    needs_arguments: NotRequired[bool]  # it starts only with some, and the config gives none


class Listener(TypedDict):
    url: str
    token_file: str


class StoreReader(TypedDict):
    vendor: str
    location: str
    problems: list[str]


class Problem(TypedDict):
    pane: PaneName | None  # None if it is the daemon's own
    says: str


class Start(TypedDict):
    """What the daemon found when it started: the panes that still ran, those that did not, and what it mended."""

    adopted: list[str]
    lost: list[str]
    repaired: list[str]


class Diagnostics(TypedDict):
    """What `roost doctor` reads.

    `readers` has each store that the daemon reads, and what is wrong with it. `stuck` has the prompts that are
    uncertain or refused, that are for an exited pane, or that have waited 60 seconds with no turn running.
    `problems` has what `roost explain` reports for each pane, and the daemon's own faults.
    """

    daemon: Daemon
    listener: Listener | None
    vendors: list[Vendor]
    readers: list[StoreReader]
    stuck: list[Prompt]  # with their texts cut short
    problems: list[Problem]
    last_start: Start
