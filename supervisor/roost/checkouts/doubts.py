"""Whether all that changed between a turn's two checkpoints is that turn's own work."""

from collections.abc import Iterable
from typing import NamedTuple

from roost.checkouts.rows import Snapshot

STALE = 120  # seconds after which a checkpoint that began no turn is not taken for the start of one
SLACK = 2  # seconds by which a store's times, or a commit's, may be off
LATE_START = "Its start was noticed late, so its changes may include edits made before it."
LATE_END = "Its end was noticed late, so its changes may include edits made after it."
BROUGHT_IN = "It brought in commits that it did not make, as by a merge, a pull or a change of branch."
SHARED = "{} worked in the same folder meanwhile, so some of the changes may be that agent's."
LANDED = "The work of {} landed in the same folder meanwhile."


class Beginning(NamedTuple):
    turn: int
    started_at: float
    entered_at: float  # when Enter was last pressed for its agent


def is_fresh(opening: Snapshot | None, turn: Beginning) -> bool:
    return opening is not None and turn.started_at - opening["at"] <= STALE


def late_opening(now: Snapshot | None, before: Snapshot | None, turn: Beginning) -> tuple[Snapshot | None, str | None]:
    """For a turn that was under way before roost looked: the files `now` do if none has changed since it began."""
    its_own = before and before["at"] < turn.entered_at <= turn.started_at
    since = turn.entered_at if its_own else turn.started_at - SLACK
    if now and now["newest"] > since and not (before and before["tree"] == now["tree"]):
        return before, LATE_START
    return now, None


def at_end(started_at: float, committed_at: Iterable[int], closing: Snapshot, over: float) -> str | None:
    """`committed_at` has the times of the commits that came in, and what changed after `over` is not the turn's."""
    if any(at < started_at - SLACK for at in committed_at):
        return BROUGHT_IN
    return LATE_END if closing["newest"] > over else None
