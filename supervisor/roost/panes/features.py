"""The points at which a feature joins a pane's life. The daemon lists the features, and a pane knows none of them.

A point is given plain values, and a pane by its id. A feature that needs more is handed the fleet when it is made.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from roost import shapes
from roost.gateway.messages import JournalCall
from roost.host.messages import Terminal
from roost.panes.snapshot import soonest
from roost.records.rows import Launch, PaneRow, Prompt, Turn
from roost.vendor import Event


@dataclass(frozen=True)
class Front:
    """The prompt that is next, and what holds it."""

    prompt: Prompt | None
    kind: shapes.HoldKind | None = None
    why: str | None = None
    lasts: bool = False  # only the user can end the hold, so nobody is left waiting for the prompt
    fix: str = ""  # how, unless `why` says so
    budget: shapes.Budget | None = None  # the one that is spent
    team: str | None = None  # whose that is


@dataclass(frozen=True)
class Orders:
    """What a feature wants of a running pane."""

    wait: float | None = None  # the seconds after which to step again even if nothing happens
    stop: str | None = None  # why its agent must do no more; a turn is interrupted, and a gateway refuses calls
    call_by_call: bool = False  # any call may bring that about, so a gateway waits for a step after each


class Feature:
    """Each point does nothing until a feature overrides it."""

    async def describe(self, row: PaneRow, request: shapes.NewPane, env: Mapping[str, str]) -> PaneRow:
        """A pane is asked for. Check the feature's own options, and add them to the row, which is not yet stored."""
        return row

    def created(self, row: PaneRow) -> None:
        """The row has been stored in this transaction."""

    def launch_variables(self, row: PaneRow) -> Mapping[str, str]:
        """A launch is being planned. These are added to its environment."""
        return {}

    def before_typing(self, pane: int, front: Front) -> Front:
        """Hold the next prompt, or put another first. It is asked often, and must change nothing."""
        return front

    async def step(self, pane: int, turn: Turn | None, terminal: Terminal) -> Orders:
        """A running pane has taken in what is new, and has not yet typed anything."""
        return Orders()

    def store_read(self, pane: int, events: Sequence[Event]) -> None:
        """These have been read from the pane's session. A CLI may repeat old ones."""

    def call_answered(self, pane: int, call: JournalCall) -> None:
        """A provider has answered a call that went through the gateway."""

    def turn_started(self, turn: Turn) -> None:
        """Called once for each turn, even across a crash: what it writes commits with the note that it was called."""

    def turn_ended(self, turn: Turn) -> None:
        """Called once in the same way, and before the next prompt is typed."""

    def exited(self, launch: Launch) -> None:
        """A launch's turns have ended, and its end is being recorded in this transaction."""

    def removed(self, row: PaneRow) -> None:
        """A pane's row is about to be deleted in this transaction."""

    async def recover(self) -> None:
        """A new daemon has adopted the panes. Finish what the last one left undone."""


class Features(Feature):
    """All of them as one. They are asked in order, and the first hold is the one that is shown."""

    def __init__(self) -> None:
        self.listed: Sequence[Feature] = ()

    async def describe(self, row: PaneRow, request: shapes.NewPane, env: Mapping[str, str]) -> PaneRow:
        for feature in self.listed:
            row = await feature.describe(row, request, env)
        return row

    def created(self, row: PaneRow) -> None:
        for feature in self.listed:
            feature.created(row)

    def launch_variables(self, row: PaneRow) -> Mapping[str, str]:
        return {name: value for feature in self.listed for name, value in feature.launch_variables(row).items()}

    def before_typing(self, pane: int, front: Front) -> Front:
        for feature in self.listed:
            if front.why is None:
                front = feature.before_typing(pane, front)
        return front

    async def step(self, pane: int, turn: Turn | None, terminal: Terminal) -> Orders:
        given = [await feature.step(pane, turn, terminal) for feature in self.listed]
        return Orders(
            wait=soonest(*(each.wait for each in given)),
            stop=next((each.stop for each in given if each.stop), None),
            call_by_call=any(each.call_by_call for each in given),
        )

    def store_read(self, pane: int, events: Sequence[Event]) -> None:
        for feature in self.listed:
            feature.store_read(pane, events)

    def call_answered(self, pane: int, call: JournalCall) -> None:
        for feature in self.listed:
            feature.call_answered(pane, call)

    def turn_started(self, turn: Turn) -> None:
        for feature in self.listed:
            feature.turn_started(turn)

    def turn_ended(self, turn: Turn) -> None:
        for feature in self.listed:
            feature.turn_ended(turn)

    def exited(self, launch: Launch) -> None:
        for feature in self.listed:
            feature.exited(launch)

    def removed(self, row: PaneRow) -> None:
        for feature in self.listed:
            feature.removed(row)

    async def recover(self) -> None:
        for feature in self.listed:
            await feature.recover()
