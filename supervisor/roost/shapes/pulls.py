"""Pull requests."""

from typing import Literal

from typing_extensions import TypedDict

from roost.shapes.meanings import Advice, Time
from roost.shapes.work import ChangedFile

PullState = Literal["open", "merged", "closed"]


class PullRequest(TypedDict):
    """As of the last poll. It has nothing that other people wrote, as agents can read it."""

    number: int
    url: str
    state: PullState
    checks: Literal["pending", "passed", "failed"] | None
    review: Literal["approved", "changes_requested"] | None
    conflicts: bool  # with its base
    following: bool
    halted: bool  # following waits for the user
    why: Advice | None  # what keeps roost from polling or following it, and what to do
    unsent: int  # comments that no agent has got, or is going to get
    others: int  # how many more the same work has, in other repositories


class PullCheck(TypedDict):
    name: str
    summary: str
    url: str | None


class WrittenComment(TypedDict):
    author: str
    text: str
    url: str
    at: Time
    path: str | None
    line: int | None
    trusted: bool  # its author has write access, or is one of `forge.bots`. No other may reach an agent


class PullComment(WrittenComment):
    sent: bool  # to the agent
    edited: bool  # since it was sent, so the agent has not had this text


class PullDetail(PullRequest):
    repository: str  # its folder
    branch: str
    base: str
    title: str
    draft: bool
    commit: str | None  # that it is at
    merged_as: str | None
    rounds: int  # of mending, since you last ran `roost pr`
    failed: list[PullCheck]
    comments: list[PullComment]  # that are not resolved


class PushedTo(TypedDict):
    number: int
    url: str
    action: Literal["opened", "updated", "none"]
    commit: str


class Pushed(TypedDict):
    number: int  # with several repositories, of the first that has changes
    url: str
    revision: str
    files: list[ChangedFile]
    following: bool
    pulls: list[PushedTo]  # one for each repository that has changes
    note: Advice | None  # what else you should know
