"""Accounts, their limits, and what holds a queue."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.meanings import Advice, Time

HoldKind = Literal["limit", "budget", "failure", "screen", "draft", "uncertain", "refused"]
OnFail = Literal["go", "hold"]


class Budget(TypedDict):
    tokens: NotRequired[int]
    dollars: NotRequired[float]


class Hold(TypedDict):
    """What keeps a queue from going on, and needs the user."""

    kind: HoldKind
    why: Advice
    screen: NotRequired[str]  # for that kind: what the pane showed
    budget: NotRequired[Budget]  # for that kind: the one that is spent
    team: NotRequired[str]  # whose that is, if it is a team's


class Retrying(TypedDict):
    """The CLI is trying a refused call again by itself."""

    status: int | None  # of the refusal, in HTTP's terms
    attempts: int


class LimitWindow(TypedDict):
    """A span of time in which an account may use only so much."""

    name: str | None  # where an account has several sets of limits
    used_percent: float
    minutes: int | None  # its length
    resets_at: Time | None


class AccountLimit(TypedDict):
    """`resets_at` is the time that the CLI gave, and `limited_until` is when roost will try again. `windows` says how
    much of each allowance was used at the latest turn in a pane.
    """

    vendor: str
    account: str | None  # None for the CLI's usual home
    limited: bool
    resets_at: Time | None  # None if the CLI gave no time
    limited_until: Time | None  # when the waiting prompts are tried again
    said: str | None  # the CLI's own words
    windows: list[LimitWindow]
    panes: list[str]
