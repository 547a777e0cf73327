"""What roost asks of a forge, and the plain values that come back. All text in them is other people's."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, Protocol

from roost.errors import RoostError

Kind = Literal["github", "gitea"]
State = Literal["open", "merged", "closed"]
CheckState = Literal["pending", "passed", "failed"]
Review = Literal["approved", "changes_requested"]


class ForgeError(RoostError):
    """Any call may raise one. This kind itself is a refusal, in the forge's own words."""


class SignedOut(ForgeError):
    """The CLI is missing, or has no sign-in that the forge accepts. Only the user can mend that."""


class Unreachable(ForgeError):
    """The forge is down, or did not answer. A request that changes something may still have been carried out."""


class RateLimited(ForgeError):
    """No call is made before `until`, a time."""

    def __init__(self, message: str, until: float) -> None:
        super().__init__(message)
        self.until = until


@dataclass(frozen=True)
class ForgeRepository:
    """All that is needed to reach it again after a restart. It holds no secret."""

    kind: Kind
    site: str  # the forge's address, such as https://github.com
    owner: str
    name: str

    @property
    def url(self) -> str:
        return f"{self.site}/{self.owner}/{self.name}"


@dataclass(frozen=True)
class About:
    repository: ForgeRepository  # as the forge spells it now: a remote may have a name from before a move
    default_branch: str
    writable: bool  # by the account that is signed in
    parent: ForgeRepository | None  # what it is a fork of


@dataclass(frozen=True)
class PullTarget:
    """The two ends of a pull request. They differ for a fork."""

    push_remote: str
    head: ForgeRepository  # what `push_remote` leads to
    base_remote: str
    base: ForgeRepository  # where the pull request is opened
    default_branch: str  # of `base`


@dataclass(frozen=True)
class ForgeUser:
    login: str  # a GitHub app's ends in "[bot]", and a deleted account's is "ghost"
    writer: bool  # the forge says that this account may push to the repository. False if it will not say
    bot: bool


@dataclass(frozen=True)
class ForgeComment:
    """A remark on the whole pull request, a review's summary, or a remark on a line. Unsent reviews are left out."""

    id: str  # unique in the repository, and the same after an edit
    author: ForgeUser
    text: str
    url: str
    at: float
    path: str | None = None
    line: int | None = None
    resolved: bool = False  # its thread is resolved, it is hidden, or its review was dismissed
    approving: bool = False  # it is the summary of a review that approves


@dataclass(frozen=True)
class ForgeCheck:
    id: str  # of this run: a check that is run again gets another
    name: str
    state: CheckState
    summary: str
    url: str | None
    commit: str = ""  # that it ran on


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    state: State
    title: str
    body: str
    draft: bool
    head: str  # the commit, which can lag a moment behind a push
    base: str  # the branch


@dataclass(frozen=True)
class PullStatus:
    """All that a poll finds of one pull request. One that is no longer open may come without checks and comments."""

    pull: Pull
    checks: tuple[ForgeCheck, ...]  # on `pull.head`, the latest run of each
    review: Review | None  # by people with write access
    conflicts: bool | None  # None if the forge has not said. Gitea says it of no draft, and may err while it is busy
    merge_commit: str | None  # on the base, by whichever method it was merged
    comments: tuple[ForgeComment, ...]  # all of them, oldest first

    @property
    def verdict(self) -> CheckState | None:
        """Of the checks together."""
        states = {check.state for check in self.checks}
        worst_first: tuple[CheckState, ...] = ("failed", "pending", "passed")
        return next((state for state in worst_first if state in states), None)


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    title: str
    body: str
    author: ForgeUser


class Service(Protocol):
    """One repository on its forge. Keep it between polls: it remembers what has not changed, and the rate limit."""

    repository: ForgeRepository

    async def about(self) -> About: ...

    async def find_pull(self, head: ForgeRepository, branch: str) -> Pull | None:
        """The open one from that branch."""

    async def open_pull(
        self, head: ForgeRepository, branch: str, base: str, title: str, body: str, draft: bool
    ) -> Pull: ...

    async def update_pull(self, number: int, title: str | None = None, body: str | None = None) -> Pull:
        """What is None stays as it is, and a draft stays a draft."""

    async def poll(self, numbers: Collection[int]) -> dict[int, PullStatus]:
        """By number. One that the forge no longer has is left out."""

    def pause(self, interval: float, now: float) -> float:
        """Seconds until the next poll: `interval`, or more where the rate limit needs it to leave the user room."""

    async def log(self, check: ForgeCheck) -> str:
        """The end of its log, without colours. "" if the forge has none, as for a check that runs elsewhere."""

    async def issues(self, label: str) -> list[Issue]:
        """The open ones with that label, oldest first."""
