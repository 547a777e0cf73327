"""The calls that went through the gateway, and how they join those that a store tells of.

A relayed call's tokens stand in `calls` under a key of their own until the store reports a call with the same input.
That one then takes their place, so each call counts once, whichever tells of it first.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from roost import shapes
from roost.records.database import Database
from roost.records.rows import CallRow, PaneRow, Row, Turn
from roost.stores.reader import COUNTS

NOTICE = "Ran without the gateway"
STAND_IN = "gateway:"
EARLY = 2  # seconds by which a turn's first call may come before the record of its prompt
PAGE = 1000


@dataclass(frozen=True, kw_only=True)
class Generation(Row):
    """A pane's URL at the gateway, until that is closed."""

    table = "generations"
    pane: int
    launch: str  # its token
    taken: int = 0  # bytes of its journal
    after_call: int  # the pane's calls up to this id are from before it


@dataclass(frozen=True, kw_only=True)
class Relayed(Row):
    table = "relayed"
    pane: int
    key: str
    at: float
    session: str | None = None
    child: bool = False
    model: str | None = None
    status: int | None = None
    input: int | None = None
    cached: int | None = None
    output: int | None = None
    first_byte: float | None = None
    seconds: float | None = None
    stored: int | None = None  # the id of the same call, as the store told of it


def begin(db: Database, pane: int, launch: str) -> Generation:
    last = db.value("SELECT max(id) FROM calls WHERE pane = ? AND key NOT GLOB ?", pane, f"{STAND_IN}*")
    with db.transaction():
        db.run("DELETE FROM generations WHERE pane = ?", pane)
        return db.insert(Generation(pane=pane, launch=launch, after_call=last or 0))


def generation(db: Database, pane: int) -> Generation | None:
    return db.first(Generation, "pane = ?", pane)


def sessions(db: Database, launch: int) -> list[str]:
    """Each that a launch has had: after `/new`, a child of the last one may still be at work."""
    return [session for (session,) in db.run("SELECT session FROM bindings WHERE launch = ? ORDER BY id", launch)]


def find(db: Database, pane: int, key: str) -> Relayed | None:
    return db.first(Relayed, "pane = ? AND key = ?", pane, key)


def abandon(db: Database, pane: int, status: int) -> None:
    """End the calls that were under way when a gateway died."""
    db.run("UPDATE relayed SET status = ? WHERE pane = ? AND status IS NULL", status, pane)


def count(db: Database, call: Relayed, usage: Mapping[str, int]) -> None:
    counts = {name: usage.get(name, 0) for name in COUNTS}
    db.update(call, input=counts["input"], cached=counts["cached"], output=counts["output"])
    if call.stored is None:
        _drop_stand_in(db, call)
        db.insert(CallRow(pane=call.pane, key=STAND_IN + call.key, turn=None, model=call.model, cost=None, **counts))


def pair(db: Database, current: Generation) -> None:
    query = """
        SELECT relayed.id, calls.id FROM relayed INDEXED BY unpaired CROSS JOIN calls USING (pane, input)
        WHERE pane = ? AND stored IS NULL AND input > 0 AND calls.id > ? AND calls.key NOT GLOB ?
            AND NOT EXISTS (SELECT 1 FROM relayed WHERE stored = calls.id)
        ORDER BY relayed.output != calls.output, relayed.id DESC"""
    seen, stored = set(), set()
    for relayed, call in db.run(query, current.pane, current.after_call, f"{STAND_IN}*").fetchall():
        if relayed not in seen and call not in stored:
            seen.add(relayed)
            stored.add(call)
            _drop_stand_in(db, db.update(db.get(Relayed, relayed), stored=call))


def page(db: Database, pane: int, after: int = 0) -> list[shapes.Call]:
    return [
        _view(db, call) for call in db.select(Relayed, "pane = ? AND id > ? ORDER BY id LIMIT ?", pane, after, PAGE)
    ]


def served(db: Database, turn: Turn) -> bool:
    """Whether a call that may have cost this turn's tokens went through the gateway."""
    query = """
        SELECT EXISTS (SELECT 1 FROM calls JOIN relayed ON stored = calls.id WHERE turn = ?)
            OR EXISTS (
                SELECT 1 FROM relayed INDEXED BY relayed_by_time WHERE pane = ? AND at BETWEEN ? AND ?
                    AND stored IS NULL AND (status IS NULL OR status < 300 OR status IN (499, 502) OR input > 0))"""
    return bool(db.value(query, turn.id, turn.pane, turn.started_at - EARLY, _end(turn)))


def notices(db: Database, owner: PaneRow, turn: Turn | None = None) -> list[str]:
    """On a turn, or on the pane's last."""
    if owner.gateway and (
        turn := turn or db.first(Turn, "pane = ? AND outcome IS NOT NULL ORDER BY id DESC", owner.id)
    ):
        spent = turn.outcome and db.value("SELECT 1 FROM calls WHERE turn = ?", turn.id)
        return [NOTICE] if spent and not served(db, turn) else []
    return []


def _drop_stand_in(db: Database, call: Relayed) -> None:
    db.run("DELETE FROM calls WHERE pane = ? AND key = ?", call.pane, STAND_IN + call.key)


def _end(turn: Turn) -> float:
    """Some stores keep whole seconds."""
    ended = turn.ended_at if turn.outcome else None
    return float("inf") if ended is None else ended + (ended % 1 == 0)


def _turn_of(db: Database, call: Relayed) -> Turn | None:
    if told := db.first(Turn, "id = (SELECT turn FROM calls WHERE id = ?)", call.stored):
        return told
    last = db.first(Turn, "pane = ? AND started_at <= ? ORDER BY started_at DESC", call.pane, call.at)
    if last and call.at <= _end(last):
        return last
    return db.first(
        Turn, "pane = ? AND started_at BETWEEN ? AND ? ORDER BY started_at", call.pane, call.at, call.at + EARLY
    )


def _view(db: Database, call: Relayed) -> shapes.Call:
    turn = _turn_of(db, call)
    usage = shapes.Usage(input=call.input or 0, cached=call.cached or 0, output=call.output or 0)
    return shapes.Call(
        id=call.id,
        at=call.at,
        turn=turn.id if turn else None,
        session=call.session or (turn.session if turn else None),
        child=call.child,
        model=call.model,
        status=call.status,
        usage=None if call.input is None else usage,
        first_byte=call.first_byte,
        seconds=call.seconds,
    )
