"""The backlog, and reviews by a second agent."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.limits import Budget
from roost.shapes.meanings import Advice, PaneName, Time
from roost.shapes.panes import Caller, TaskState, Turn
from roost.shapes.pulls import PullRequest
from roost.shapes.work import ChangedFile, Comment, Landing

Then = Literal["wait", "land", "pr"]

LONGEST_TASK = 1 << 16  # characters
MOST_TASKS = 5000  # of a project that are neither done nor dropped


class Task(TypedDict):
    """`actions` are what you can do about it now, the likeliest first. Each names a route:

    - `retry` and `accept`: `/tasks/NAME/retry`.
    - `drop`: `/tasks/NAME/drop`.
    - `land`: `/land` on its pane.
    - `start` and `backlog_budget`: `/backlog/start`, for the second with a `budget`.
    - `budget`: `/budget` on its pane, and then a retry, which is refused if a waiting prompt has set it going.
    """

    name: str
    title: str
    project: str
    state: TaskState
    why: Advice | None  # what it waits for; if that is you, with the next step
    actions: list[str]  # what you can do about it now, the likeliest first
    stamp: str | None  # as a pane's
    after: list[str]
    attempts: int  # that it has had
    vendor: str  # whose turn it is
    pane: PaneName | None
    branch: str | None
    commit: str | None  # that it landed as, or was merged as
    pr: PullRequest | None
    cost: float | None  # dollars, of all its attempts and reviews; None if no call has a known price
    backlog_budget: Budget | None  # that all the project's tasks share
    issue: str | None  # the address of the one that it was imported from
    proposed_by: str | None  # a pane, or an issue's author who has no write access, until you accept it
    changed_at: Time


class Review(TypedDict):
    id: int
    by: str  # a vendor
    revision: str
    verdict: Literal["approve", "changes"] | None
    comments: list[Comment]
    reply: str | None  # or why there is none
    ended_at: Time | None


class TaskDetail(Task):
    text: str
    turns: list[Turn]  # of all its agents, each with its changes and its check
    reviews: list[Review]
    landing: Landing | None  # its last
    patch: str | None  # once it has landed
    files: list[ChangedFile] | None  # with their hunks, in place of the patch, if `hunks` was asked for


class NewTask(TypedDict):
    text: str
    title: NotRequired[str | None]  # by default, the text's first line
    name: NotRequired[str | None]  # by default, from the title
    after: NotRequired[list[str]]  # names of tasks, or sources of those in the same request
    source: NotRequired[str | None]  # a task with the same one is not added again
    part_of: NotRequired[list[str]]  # sources; nor is it added if a task has one of these


class TaskOptions(TypedDict):
    """By default, as `[tasks]` in the project's file says."""

    vendor: NotRequired[list[str] | None]
    review: NotRequired[str | None]
    then: NotRequired[Then | None]
    attempts: NotRequired[int | None]
    budget: NotRequired[Budget | None]
    sandbox: NotRequired[bool | None]
    also: NotRequired[list[str] | None]  # further repositories, each to get a worktree on the task's branch


class InProject(Caller):
    folder: str  # any of the project; on another machine, from the home there


class NewTasks(InProject, TaskOptions):
    tasks: list[NewTask]


class ImportIssues(InProject, TaskOptions):
    label: str


class StartBacklog(InProject):
    jobs: NotRequired[int | None]
    budget: NotRequired[Budget | None]  # for all the tasks from now on


class NewReview(Caller):
    by: str  # a vendor
    sandbox: NotRequired[bool]


class Backlog(TypedDict):
    project: str
    running: bool
    jobs: int
    note: Advice | None


class Added(TypedDict):
    tasks: list[Task]  # the new ones
    changed: list[str]  # the names of known ones that have not begun, and now have the options that were given
    backlog: Backlog


class Imported(Added):
    repository: str  # its address on the forge
    found: int  # open issues with the label, new or not
