"""All that a pane's decisions are made from. They take this and the time, and do no I/O."""

from dataclasses import dataclass

from roost import shapes
from roost.host.messages import Terminal
from roost.records.rows import Prompt, Turn
from roost.vendor import Refused, Vendor


@dataclass(frozen=True, kw_only=True)
class PaneSnapshot:
    vendor: Vendor | None  # None for a shell or any other plain command
    terminal: Terminal
    turn: Turn | None = None  # the one that is running
    in_flight: Prompt | None = None  # being typed, or typed and not yet in the store
    next: Prompt | None = None  # first in the queue
    stranded: bool = False  # the last prompt came to nothing, and may still be in the composer
    hold: str | None = None  # why no more prompts may be typed
    starting: bool = False  # it is young, and has not yet been idle or working
    noted: shapes.Ask | None = None  # what its hook says that it is asking
    loading: bool = False  # it may look idle before it has loaded its session
    unconfirmable: str | None = None  # why its store cannot confirm a prompt
    refusal: Refused | None = None  # the latest that its store has told of
    stuck_at: str | None = None  # the unknown screen that has stopped a prompt


def elapsed(now: float, then: float) -> float:
    """Seconds since `then`. A clock that is set back must not make a wait endless."""
    return abs(now - then)


def soonest(*waits: float | None) -> float | None:
    """A wait is the seconds after which to look again even if nothing happens; None is never."""
    return min((wait for wait in waits if wait is not None), default=None)
