"""The answers that a turn's questions were given, each in its place among the turn's tool calls."""

import time
from dataclasses import dataclass, replace

from roost import shapes
from roost.policy.call import ToolUse
from roost.records import call_summary, tool_steps, turns
from roost.records.database import Database
from roost.records.rows import PaneRow, Row
from roost.records.tool_steps import ToolStepRow
from roost.text import cut
from roost.vendor import Given

LONGEST = 1000  # characters of a question, and of its answer
AT_ONCE = 100  # calls that a CLI may have running


@dataclass(frozen=True, kw_only=True)
class TurnAnswerRow(Row):
    table = "turn_answers"
    turn: int
    step: int
    awaits: str | None = None  # the summary of its call, until that is stored: some CLIs ask first
    kind: str
    question: str
    approved: bool
    said: str | None
    by: str
    at: float


def add(db: Database, pane: PaneRow, ask: shapes.Ask, given: Given, by: str, call: ToolUse | None = None) -> None:
    """Keep an answer that roost gave. One outside any turn is not kept, nor is a rule's approval."""
    still_open = turns.still_open(db, pane.id)
    if not still_open or (given.approve and by in ("policy", "on-ask")):
        return
    turn, now = still_open[-1], time.time()
    said = "; ".join(", ".join(labels) for labels in given.chosen) or given.reason
    answer = TurnAnswerRow(
        turn=turn.id,
        step=tool_steps.count(db, turn.id),
        kind=ask["kind"],
        question=cut(ask["command"] or ask["text"], LONGEST),
        approved=given.approve,
        said=said and cut(said, LONGEST),
        by=by,
        at=now,
    )
    with db.transaction():
        if call:
            subject = call_summary.summary({"command": call.command} if call.command else call.arguments, pane.cwd)
            running = tool_steps.running(db, turn.id, AT_ONCE)
            about = [step for step in running if step.summary == subject]
            if not about and len(running) == 1 and not (call.whole or turn.subagents):  # a dialog shows only a part
                about = running
            answer = replace(answer, step=about[-1].number) if about else replace(answer, awaits=subject)
            if about and not given.approve:
                db.update(about[-1], state="denied", ended_at=max(now, about[-1].started_at))
        db.insert(answer)
        tool_steps.announce(db, pane.id, turn.id)


def claim(db: Database, step: ToolStepRow) -> TurnAnswerRow | None:
    """The answer that was given before this call was stored, which now takes its place after it."""
    where = "turn = ? AND step >= ? AND awaits = ? ORDER BY id LIMIT 1"
    answer = next(db.each(TurnAnswerRow, where, step.turn, step.number - AT_ONCE, step.summary), None)
    return answer and db.update(answer, step=step.number, awaits=None)


def add_from_result(db: Database, step: ToolStepRow, said: str, at: float) -> None:
    """A question has had its answer. Unless roost gave that, a person did in the CLI, whose words for it are kept."""
    if not db.value("SELECT 1 FROM turn_answers WHERE turn = ? AND step = ?", step.turn, step.number):
        db.insert(
            TurnAnswerRow(
                turn=step.turn,
                step=step.number,
                kind="question",
                question=step.summary,
                approved=True,
                said=cut(said, LONGEST),
                by="terminal",
                at=at,
            )
        )


def listed(db: Database, turn: int, first_step: int = 0) -> list[shapes.TurnAnswer]:
    return [
        shapes.TurnAnswer(
            step=row.step,
            kind=row.kind,
            question=row.question,
            approved=row.approved,
            said=row.said,
            by=row.by,
            at=row.at,
        )
        for row in db.each(TurnAnswerRow, "turn = ? AND step >= ? ORDER BY step, id", turn, first_step)
    ]
