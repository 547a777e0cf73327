"""Folding a store's events into a pane's turns and tokens, so that meeting an event again changes nothing."""

import time
from collections.abc import Sequence
from dataclasses import replace

from roost import marker, shapes
from roost.records import views
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import Binding, Call, PaneRow, Turn
from roost.stores.reader import COUNTS, Batch
from roost.text import cut
from roost.vendor import Continued, Event, Failure, Prompted, Replied, ToolCalled, TurnEnded, Usage
from roost.vendor.failures import explain


class Conversation:
    def __init__(self, db: Database, pane: int, failures: Sequence[Failure]) -> None:
        self.db, self.pane, self.failures = db, pane, failures

    def open_turn(self) -> Turn | None:
        return self.db.first(
            Turn, "id = (SELECT id FROM turns INDEXED BY open_turns WHERE pane = ? AND outcome IS NULL)", self.pane
        )

    def apply(self, binding: Binding, batch: Batch) -> Binding:
        """Record a batch together with the cursor that follows it."""
        before = binding.history_before if batch.more else None
        if (batch.cursor, before) == (binding.cursor, binding.history_before) and not batch.events:
            return binding
        with self.db.transaction():
            current, ended = binding.turn, False
            for event in batch.events:
                if isinstance(event, Prompted):
                    current = self._prompted(event, binding)
                    ended = ended and (turn := self.open_turn()) is not None and turn.likely is not None
                else:
                    ended = self._absorb(event, current, binding, ended)
            # An end waits for the rest of its batch, which may hold the turn's last tokens.
            if ended and (turn := self.open_turn()):
                self.end(turn)
            return self.db.update(binding, cursor=batch.cursor, turn=current, history_before=before)

    def end(self, turn: Turn, otherwise: shapes.Outcome = "interrupted", said: str | None = None) -> None:
        """Close a turn as its store has it, or `otherwise` if the store does not say."""
        outcome = turn.likely or otherwise
        error = self.failure(turn.said or said or "It gave no reason.") if outcome == "failed" else None
        reply = (turn.reply or "") if outcome == "completed" else None
        with self.db.transaction():
            self.db.update(turn, outcome=outcome, reply=reply, error=error, ended_at=turn.ended_at or time.time())
            self.db.update(self.db.get(PaneRow, self.pane), error=error, unseen=outcome)
            self.db.emit(
                "turn.ended",
                self.pane,
                turn=turn.id,
                outcome=outcome,
                excerpt=cut(error["said"] if error else reply or "", 200),
                usage=views.usage(self.db, "turn", turn.id),
            )

    def late(self, turn: Turn, event: Event) -> None:
        """An event names a turn that has been closed. A pane has told of that end already, so it stands."""

    def failure(self, said: str) -> shapes.Error:
        return explain(self.failures, said)

    def timed(self, at: float | None) -> float:
        """When a record was written. If it is fresh, the clock knows better than a store that keeps whole seconds."""
        now = time.time()
        return now if at is None or (at % 1 == 0 and 0 <= now - at < 2) else at

    def _prompted(self, event: Prompted, binding: Binding) -> int | None:
        if known := self._turn_keyed(event.key):
            return known
        if self._is_history(f"prompt:{event.key}", event.at, binding):
            return None
        if turn := self.open_turn():
            self.end(turn)
        text, at = marker.hidden(event.text), self.timed(event.at)
        turn = self.db.insert(
            Turn(pane=self.pane, session=binding.session, key=event.key or "", prompt=text, started_at=at)
        )
        self.db.update(self.db.get(PaneRow, self.pane), error=None, unseen=None)
        self.db.emit("turn.started", self.pane, turn=turn.id, excerpt=cut(text, 200))
        Queue(self.db, self.pane).confirm(text, turn.id)
        return turn.id

    def _absorb(self, event: Event, current: int | None, binding: Binding, ended: bool) -> bool:
        """Add an event to its turn. Returns whether the open turn has now surely ended."""
        if not isinstance(event, Replied | Continued | TurnEnded | Usage):
            return ended
        named = event.turn
        turn_id = self._turn_keyed(named) if named else current
        turn = self.open_turn()
        if turn and turn.id != turn_id:
            turn = None
        if isinstance(event, Usage):
            self._count(event, turn_id if named or turn else None, binding)
        if turn is None and named and turn_id:
            self.late(self.db.get(Turn, turn_id), event)
        if turn is None or (ended and not isinstance(event, Continued)):
            return ended
        return self._tell(turn, event, ended)

    def _tell(self, turn: Turn, event: Event, ended: bool) -> bool:
        match event:
            case Replied(text=text, step=step):
                earlier = (turn.reply or "") if step is not None and step == turn.step else ""
                self.db.update(turn, reply=earlier + text, step=step)
            case ToolCalled() if not turn.acted:
                self.db.update(turn, acted=True)
            case Continued():
                self.db.update(turn, reply=None, step=None, likely=None, said=None, ended_at=None)
                return False
            case TurnEnded():
                reply = turn.reply if event.reply is None else event.reply
                self.db.update(
                    turn,
                    likely=event.outcome,
                    reply=reply,
                    said=turn.said or event.said,
                    ended_at=max(self.timed(event.at), turn.started_at),
                )
                return event.sure
        return ended

    def _count(self, usage: Usage, turn: int | None, binding: Binding) -> None:
        counts = {name: getattr(usage, name) or 0 for name in COUNTS}
        call = Call(pane=self.pane, key=usage.key or "", turn=turn, model=usage.model, cost=usage.cost, **counts)
        if known := self.db.first(Call, "pane = ? AND key = ?", self.pane, call.key):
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

    def _turn_keyed(self, key: str | None) -> int | None:
        return self.db.value("SELECT id FROM turns WHERE pane = ? AND key = ?", self.pane, key) or None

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
