"""Folding a store's events into a pane's turns and tokens, so that meeting an event again changes nothing."""

import time
from collections.abc import Sequence
from dataclasses import replace

from roost import marker, shapes
from roost.records import subagents, tool_steps, turns, views
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import Binding, CallRow, PaneRow, Turn
from roost.records.tool_step_fold import ToolStepFold
from roost.stores.reader import COUNTS, Batch
from roost.text import cut, gist
from roost.vendor import (
    Allowance,
    Continued,
    Event,
    Failure,
    Opened,
    Prompted,
    Refused,
    Remarked,
    Replied,
    Subagent,
    ToolCalled,
    ToolReturned,
    TurnEnded,
    Usage,
)
from roost.vendor.failures import explain

UNPROMPTED = "(The agent went on by itself.)"  # stands for the prompt of a turn that had none


class Conversation:
    def __init__(self, db: Database, pane: int, failures: Sequence[Failure]) -> None:
        self.db, self.pane, self.failures = db, pane, failures
        self.tool_steps = ToolStepFold(db, self.timed)

    def open_turn(self) -> Turn | None:
        """The newest. One that waits for its subagents is the open turn again when those after it have ended."""
        return next(reversed(turns.still_open(self.db, self.pane)), None)

    def apply(self, binding: Binding, batch: Batch) -> Binding:
        """Record a batch together with the cursor that follows it."""
        before = binding.history_before if batch.more else None
        if (batch.cursor, before) == (binding.cursor, binding.history_before) and not batch.events:
            return binding
        with self.db.transaction():
            current, ended = binding.turn, set[int]()
            for event in batch.events:
                if isinstance(event, Prompted):
                    current = self._prompted(event, binding)
                elif isinstance(event, Continued) and event.woken:
                    current = self._woken(event, current, binding, ended)
                elif not isinstance(event, Opened | Allowance | Refused):
                    self._absorb(event, current, binding, ended)
            self.tool_steps.announce(self.pane)
            subagents.note_on_launch(self.db, binding, batch.events)
            # An end waits for the rest of its batch, which may hold the turn's last tokens.
            for turn in turns.still_open(self.db, self.pane):
                if turn.id in ended and not turn.subagents:
                    self.end(turn)
            return self.db.update(binding, cursor=batch.cursor, turn=current, history_before=before)

    def end_all(self, otherwise: shapes.Outcome = "interrupted", cause: shapes.Error | None = None) -> None:
        """Nothing more will be stored. A turn whose subagents were still at work has been cut short."""
        for turn in turns.still_open(self.db, self.pane):
            if subagents.in_background(turn):
                turn = replace(turn, likely=None, ended_at=None)
            self.end(turn, otherwise, cause)

    def end(self, turn: Turn, otherwise: shapes.Outcome = "interrupted", cause: shapes.Error | None = None) -> None:
        """Close a turn as its store has it, or `otherwise` if the store does not say."""
        outcome = turn.likely or otherwise
        known = self.failure(turn.said, turn.code) if turn.said else cause
        error = (known or self.failure("It gave no reason.")) if outcome == "failed" else None
        reply = (turn.reply or "") if outcome == "completed" else None
        with self.db.transaction():
            ended_at = turn.ended_at or time.time()
            self.db.update(turn, outcome=outcome, reply=reply, remark=None, error=error, ended_at=ended_at)
            tool_steps.close(self.db, turn.id, outcome, ended_at)
            self.db.update(self.db.get(PaneRow, self.pane), error=error, unseen=outcome)
            self.db.emit(
                "turn.ended",
                self.pane,
                turn=turn.id,
                outcome=outcome,
                excerpt=cut(gist(error) if error else reply or "", 200),
                usage=views.usage(self.db, "turn", turn.id),
            )

    def failure(self, said: str, code: str | None = None) -> shapes.Error:
        return explain(self.failures, said, code)

    def timed(self, at: float | None) -> float:
        """When a record was written. If it is fresh, the clock knows better than a store that keeps whole seconds."""
        now = time.time()
        return now if at is None or (at % 1 == 0 and 0 <= now - at < 2) else at

    def _prompted(self, event: Prompted, binding: Binding) -> int | None:
        if known := turns.keyed(self.db, self.pane, event.key):
            return known
        if self._is_history(f"prompt:{event.key}", event.at, binding):
            return None
        text, at, before = marker.hidden(event.text), self.timed(event.at), self.open_turn()
        if before and event.steers and not before.likely:
            turns.steer(self.db, before, event.key or "", text)
            Queue(self.db, self.pane).confirm(text, before.id)
            return before.id
        turn = self._begin(
            Turn(pane=self.pane, session=binding.session, key=event.key or "", prompt=text, started_at=at)
        )
        Queue(self.db, self.pane).confirm(text, turn.id)
        return turn.id

    def _woken(self, event: Continued, current: int | None, binding: Binding, ended: set[int]) -> int | None:
        """The CLI prompts its model by itself. Returns the turn to which what follows belongs."""
        if known := turns.keyed(self.db, self.pane, event.key):
            return known
        key, at = event.key or "", self.timed(event.at)
        if self._is_history(f"prompt:{key}", event.at, binding):
            return None
        turn = _turn_for(event, turns.still_open(self.db, self.pane), current, ended, named=False)
        if turn and (turn.subagents or not turn.likely):
            turns.join(self.db, turn, key)
            self._absorb(event, current, binding, ended)
            return current
        if event.at and at < turns.last_start(self.db, self.pane) - 1:  # an old record, read again
            return current
        own = Turn(pane=self.pane, session=binding.session, key=key, prompt=UNPROMPTED, unprompted=True, started_at=at)
        return self._begin(own).id

    def _begin(self, new: Turn) -> Turn:
        for earlier in turns.still_open(self.db, self.pane):
            if not subagents.in_background(earlier):
                self.end(earlier)
        turn = self.db.insert(new)
        self.db.update(self.db.get(PaneRow, self.pane), error=None, unseen=None)
        self.db.emit("turn.started", self.pane, turn=turn.id, excerpt=cut(turn.prompt, 200))
        return turn

    def _absorb(self, event: Event, current: int | None, binding: Binding, ended: set[int]) -> None:
        """Add an event to its turn. `ended` holds the turns whose store has surely ended them."""
        key = getattr(event, "turn", None)
        named = turns.keyed(self.db, self.pane, key) if key else None
        turn = _turn_for(event, turns.still_open(self.db, self.pane), named if key else current, ended, named=bool(key))
        if isinstance(event, ToolCalled | ToolReturned):
            self._note_call(event, turn or self.db.find(Turn, (named if key else current) or 0), binding)
        if isinstance(event, Usage):
            self._count(event, turn.id if turn else named, binding)
        elif turn:
            self._track(turn, event)
            if turn.id not in ended or turn.subagents or isinstance(event, Continued):
                self._tell(turn, event, ended)

    def _note_call(self, event: ToolCalled | ToolReturned, turn: Turn | None, binding: Binding) -> None:
        if isinstance(event, ToolReturned):
            if turn:
                self.tool_steps.result(turn, event)
        elif not self._is_history(f"tool:{event.key}", event.at, binding, owned=turn is not None) and turn:
            self.tool_steps.call(turn, event)

    def _track(self, turn: Turn, event: Event) -> None:
        if (standing := subagents.after(turn.subagents, event)) == turn.subagents:
            return
        changed = self.db.update(turn, subagents=standing)
        if isinstance(event, Subagent) and turn.ended_at:
            self.db.update(turn, ended_at=max(self.timed(event.at), turn.ended_at))
        if (count := subagents.at_work(changed)) != subagents.at_work(turn):
            self.db.emit("turn.subagents", self.pane, turn=turn.id, subagents=count)

    def _tell(self, turn: Turn, event: Event, ended: set[int]) -> None:
        match event:
            case Replied(text=text, step=step):
                earlier = (turn.reply or "") if step is not None and step == turn.step else ""
                self.db.update(turn, reply=earlier + text, step=step)
            case ToolCalled() if not turn.acted:
                self.db.update(turn, acted=True)
            case Remarked(text=text):
                self.tool_steps.remark(turn, text)
            case Continued():
                if turn.reply and turn.likely != "failed":
                    self.tool_steps.remark(turn, turn.reply)
                self.db.update(turn, reply=None, step=None, likely=None, said=None, code=None, ended_at=None)
                ended.discard(turn.id)
            case TurnEnded():
                reply = turn.reply if event.reply is None else event.reply
                self.db.update(
                    turn,
                    likely=event.outcome,
                    reply=reply,
                    said=turn.said or event.said,
                    code=turn.code or event.code,
                    resets_at=event.resets_at or turn.resets_at,
                    ended_at=max(self.timed(event.at), turn.started_at),
                )
                if event.sure:
                    ended.add(turn.id)

    def _count(self, usage: Usage, turn: int | None, binding: Binding) -> None:
        counts = {name: getattr(usage, name) or 0 for name in COUNTS}
        call = CallRow(pane=self.pane, key=usage.key or "", turn=turn, model=usage.model, cost=usage.cost, **counts)
        if known := self.db.first(CallRow, "pane = ? AND key = ?", self.pane, call.key):
            if replace(call, id=known.id, turn=known.turn) == known or not any(counts.values()):
                return
            self.db.update(known, **counts, model=call.model, cost=call.cost)
        elif not any(counts.values()) or self._is_history(
            f"call:{call.key}", usage.at, binding, owned=turn is not None
        ):
            return
        else:
            self.db.insert(call)
        self.db.emit(
            "usage.recorded", self.pane, turn=turn, input=usage.input, cached=usage.cached, output=usage.output
        )

    def _is_history(self, key: str, at: float | None, binding: Binding, *, owned: bool = True) -> bool:
        """Whether a record is from before this pane had the session. Such keys are kept, as CLIs replay history."""
        if self.db.value("SELECT 1 FROM history WHERE pane = ? AND key = ?", self.pane, key):
            return True
        if at and at <= (self.db.get(PaneRow, self.pane).copied_until or 0):
            return True
        before = binding.history_before
        if before is None or not (before == float("inf") or (at < before if at else not owned)):
            return False
        self.db.run("INSERT INTO history VALUES (?, ?)", self.pane, key)
        return True


def _turn_for(event: Event, still_open: list[Turn], wanted: int | None, ended: set[int], *, named: bool) -> Turn | None:
    """The open turn that an event is part of, given the turn that it names or else that of the latest prompt."""
    if isinstance(event, Subagent) and (owners := [turn for turn in still_open if event.key in turn.subagents]):
        return owners[-1]
    own = next((turn for turn in still_open if turn.id == wanted), None)
    if named or wanted is None or (own and (own.id not in ended or isinstance(event, Usage))):
        return own
    # The latest prompt has had its answer, so this is a follow-up to a turn that waited for its subagents.
    earlier = (turn for turn in reversed(still_open) if turn.id <= wanted)
    return next((turn for turn in earlier if turn.subagents or turn.id not in ended), own)
