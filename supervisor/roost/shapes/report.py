"""What happened while nobody was looking."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from roost.shapes.asks import Decision
from roost.shapes.limits import HoldKind
from roost.shapes.meanings import Advice, PaneName, Time
from roost.shapes.panes import State, Turn, Usage
from roost.shapes.pulls import PullDetail
from roost.shapes.work import Changes, Check, Landing


class Wait(TypedDict):
    """A time for which a pane could not go on."""

    kind: HoldKind | Literal["question"]
    why: Advice
    since: Time
    until: Time | None  # None while it lasts


class PaneReport(TypedDict):
    pane: PaneName
    vendor: str
    account: str | None
    cwd: str
    branch: str | None
    state: State
    removed: bool
    needs: list[Advice]  # what is left for you to do
    screen: NotRequired[str | None]  # the one at which it is stuck
    turns: list[Turn]  # with long prompts and replies cut
    earlier_turns: int  # how many more the period had
    changes: Changes | None  # all its work so far
    check: Check | None  # of its files as they are
    landings: list[Landing]  # with no more than their first 20 files
    pulls: list[PullDetail]  # that are open, or changed in the period
    denials: list[Decision]
    queued: int
    waits: list[Wait]
    moved_to: PaneName | None
    usage: Usage
    cost: float | None  # dollars, for the calls whose price is known; None if none's is
    unpriced_calls: int
