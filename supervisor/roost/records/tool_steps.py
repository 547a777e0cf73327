"""A turn's tool calls. Users know them as its steps; they have nothing to do with the steps of a pane's task."""

from dataclasses import dataclass
from typing import Any

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row, Turn


@dataclass(frozen=True, kw_only=True)
class ToolStepRow(Row):
    table = "tool_steps"
    turn: int
    number: int
    key: str | None  # None while only the screen has shown it; such a step is the last of its turn
    tool: str
    summary: str
    words: str | None = None
    state: shapes.StepState = "running"
    asks: bool = False  # it puts a question to a person, so its result is the answer
    returned: bool = False  # the store has its result
    started_at: float
    ended_at: float | None = None
    arguments: dict[str, Any] | None = None  # these two are kept only in a replay for an export
    result: str | None = None


def keyed(db: Database, turn: Turn, key: str, summary: str | None = None) -> ToolStepRow | None:
    """The latest with this key in the turn's session, and with this summary if one is given."""
    where = """
        key = ? AND summary = coalesce(?, summary)
        AND EXISTS (SELECT 1 FROM turns WHERE id = turn AND pane = ? AND session = ?) ORDER BY id DESC LIMIT 1"""
    return next(db.each(ToolStepRow, where, key, summary, turn.pane, turn.session), None)


def count(db: Database, turn: int) -> int:
    return int(db.value("SELECT max(number) FROM tool_steps WHERE turn = ?", turn) or 0)


def last(db: Database, turn: int) -> ToolStepRow | None:
    return next(db.each(ToolStepRow, "turn = ? ORDER BY number DESC LIMIT 1", turn), None)


def running(db: Database, turn: int, most: int) -> list[ToolStepRow]:
    """Newest first."""
    ids = "SELECT id FROM tool_steps INDEXED BY running_tool_steps WHERE turn = ? AND state = 'running'"
    return db.select(ToolStepRow, f"id IN ({ids} ORDER BY number DESC LIMIT ?) ORDER BY id DESC", turn, most)


def close(db: Database, turn: int, outcome: shapes.Outcome, at: float) -> None:
    """The turn has ended. A call that has no result was cut short, unless the model went on to reply."""
    if outcome == "completed":  # the store would have had a real call by now
        db.run("DELETE FROM tool_steps WHERE turn = ? AND state = 'running' AND key IS NULL", turn)
    state = "done" if outcome == "completed" else "failed"
    ending = "UPDATE tool_steps SET state = ?, ended_at = max(started_at, ?) WHERE turn = ? AND state = 'running'"
    db.run(ending, state, at, turn)


def announce(db: Database, pane: int, turn: int) -> None:
    db.emit("turn.steps", pane, turn=turn, steps=count(db, turn))


def listed(db: Database, turn: int, after: int = 0) -> list[shapes.ToolStep]:
    """Those whose number is above `after`."""
    query = "SELECT number, tool, summary, state, words, started_at, ended_at FROM tool_steps"
    return [
        shapes.ToolStep(
            number=number, tool=tool, summary=summary, state=state, words=words, started_at=started, ended_at=ended
        )
        for number, tool, summary, state, words, started, ended in db.run(
            f"{query} WHERE turn = ? AND number > ? ORDER BY number", turn, after
        )
    ]


def in_full(db: Database, turn: int) -> list[shapes.ToolCall]:
    """With their arguments and results, from a replay that has kept those."""
    return [
        shapes.ToolCall(
            name=row.tool, arguments=row.arguments or {}, result=row.result, failed=row.returned and row.state != "done"
        )
        for row in db.each(ToolStepRow, "turn = ? ORDER BY number", turn)
    ]
