"""How a turn's subagents stand, and what that means for its end.

A turn stays open until the store says that each has finished, and then for 2 s more unless the CLI has already
told its model.
"""

import math
from collections.abc import Iterable, Mapping

from roost.records.database import Database
from roost.records.rows import Binding, Launch, Turn
from roost.vendor import Continued, Event, Subagent, ToolCalled, ToolReturned, TurnEnded

CALLED = "called"  # the model waits for it, as for any tool
WORKING = "working"  # in the background
FINISHED = "finished"  # and the CLI may yet tell the model so


def after(subagents: Mapping[str, str], event: Event) -> dict[str, str]:
    match event:
        case ToolCalled(key=key, delegates=True):
            return {key: CALLED, **subagents}
        case Subagent(key=key, working=True):
            return {**subagents, key: WORKING}
        case Subagent(key=key) if subagents.get(key) == WORKING:
            return {**subagents, key: FINISHED}
        case ToolReturned(key=key) if subagents.get(key) == CALLED:
            return {other: stands for other, stands in subagents.items() if other != key}
        case Continued():
            return {key: stands for key, stands in subagents.items() if stands != FINISHED}
        case TurnEnded(outcome="interrupted", sure=True):
            return {}
        case TurnEnded():
            return {key: stands for key, stands in subagents.items() if stands != CALLED}
    return dict(subagents)


def note_on_launch(db: Database, binding: Binding, events: Iterable[Event]) -> None:
    """A subagent can outlive its turn, as when a person presses Esc, but not its CLI. So history starts none."""
    changes = [event for event in events if isinstance(event, Subagent)]
    if not changes or (launch := db.find(Launch, binding.launch)) is None:
        return
    working = set(launch.subagents)
    for change in changes:
        fresh = binding.history_before != math.inf if change.at is None else change.at >= launch.started_at
        if not change.working:
            working.discard(change.key)
        elif fresh:
            working.add(change.key)
    if working != set(launch.subagents):
        db.update(launch, subagents=sorted(working))


def at_work(turn: Turn) -> int:
    return sum(stands != FINISHED for stands in turn.subagents.values())


def in_background(turn: Turn) -> bool:
    return WORKING in turn.subagents.values()


def unheard(turn: Turn) -> bool:
    """Whether the CLI may be about to go on with the turn, to tell its model what a subagent found."""
    return FINISHED in turn.subagents.values()
