"""The tables of the backlog."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from roost import shapes
from roost.records.rows import Row

StuckOn = Literal["base", "budget", "backlog_budget"]  # the causes that have a remedy of their own


class Pending(TypedDict):
    """What a task's agent is to be told next. For a conflict or a check, the words are made as it is told."""

    about: Literal["task", "conflicts", "check", "other"]
    text: str
    new_agent: bool  # it has yet to hear of the task


class Finding(TypedDict):
    """How a revision stands."""

    revision: str
    empty: bool
    checked: bool  # each project that it changes has a check
    fault: Pending | None  # what its agent could mend
    guard: str | None  # why a person must judge it


@dataclass(frozen=True, kw_only=True)
class BacklogRow(Row):
    table = "backlogs"
    project: str
    running: bool = False
    jobs: int
    names: list[str] = field(default_factory=list)  # of the variables that it was started with
    variables: dict[str, str] = field(default_factory=dict)  # those that hold no secret
    umask: int = 0o022
    branch: str | None = None  # its base, if the project names none, wherever the main checkout goes meanwhile

    @property
    def team(self) -> str:
        return "tasks" if self.id == 1 else f"tasks-{self.id}"


@dataclass(frozen=True, kw_only=True)
class TaskRow(Row):
    table = "tasks"
    # What was asked for
    project: str
    name: str
    title: str
    source: str | None = None
    after: list[str] = field(default_factory=list)
    vendors: list[str]
    reviewer: str | None = None
    ending: shapes.Then = "wait"
    most_tries: int  # for each vendor
    budget: shapes.Budget | None = None
    sandbox: bool = True
    also: dict[str, str | None] = field(default_factory=dict)  # further repositories, each with its branch at the time
    issue: str | None = None  # the address of the one that it was imported from
    proposed_by: str | None = None  # a pane, or an issue's author who has no write access
    unread: bool = False  # it is such an author's, and cannot be accepted until it has been shown
    # How far it is
    version: int = 0  # it grows with each change, so that what was decided on an older row is dropped
    state: shapes.TaskState = "waiting"
    why: str | None = None
    stuck_on: StuckOn | None = None  # any change of state clears it
    changed_at: float
    on_any_base: bool = False  # it starts even if the check fails on the base
    started_at: float | None = None
    upstreams: dict[str, str] = field(default_factory=dict)  # by project: the forge's base, if it starts from that
    path: str | None = None  # of its worktree
    pane: int | None = None
    first_pane: int | None = None  # whose budget covers the later ones
    vendor: int = 0  # whose turn it is
    tries: int = 0  # of that vendor
    attempts: int = 0  # of all
    resumes: int = 0
    pending: Pending | None = None
    prompt: int | None = None  # the last that roost queued for it
    turns_seen: list[int] = field(default_factory=list)  # its pane's last, and last ended, when it stood still
    finding: Finding | None = None
    sent_back: str | None = None  # the revision that its agent was last asked to mend
    landing: int = 0  # the last whose result has been acted on
    pull_work: int | None = None  # once it has a pull request
    pushes: int = 0  # of that work, that have been acted on
    landed_as: str | None = None
    landed_on: str | None = None  # the commit before
    cost: float | None = None  # once it is cleaned
    cleaned: bool = False  # its pane and its worktree have gone


@dataclass(frozen=True, kw_only=True)
class ReviewRow(Row):
    table = "reviews"
    changeset: int
    task: int | None = None
    author: int | None  # the pane whose budget covers it
    vendor: str
    revision: str
    sandbox: bool
    branch: str  # of the reviewer's own copy, and the name of its pane
    pane: int | None = None
    prompt: int | None = None
    verdict: Literal["approve", "changes"] | None = None
    comments: list[shapes.Comment] = field(default_factory=list)
    reply: str | None = None
    judged: bool = False  # only its pane and its copy are left to remove
    ended_at: float | None = None
