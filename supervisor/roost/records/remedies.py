"""What the user can do about a pane that is held, has failed or has stopped. `shapes.Pane` says what each action is."""

from roost import shapes
from roost.records import turns
from roost.records.database import Database
from roost.records.queue import Queue
from roost.records.rows import PaneRow, Prompt

AT_HOLD = {"limit": ["handoff"], "budget": ["budget"], "screen": ["screen"], "draft": ["screen"]}


def failed_prompt(db: Database, row: PaneRow, *, failure_shown: bool) -> Prompt | None:
    """The one that `retry` and `cancel` are about: it made no turn, or its turn was the last to fail."""
    queue = Queue(db, row.id)
    if not row.failure_hold and ((doubted := queue.untaken()) or not failure_shown):
        return doubted
    turn = turns.last_failed(db, row.id)
    return next((prompt for prompt in queue.failed() if turn and prompt.turn == turn.id), None)


def of_pane(row: PaneRow, phase: shapes.Phase, failed: Prompt | None, *, check_failed: bool) -> list[str]:
    """The likeliest comes first."""
    if phase == "unreachable":
        return ["stop"]
    if row.state == "exited":
        return [] if row.restart_at else ["resume"]
    if row.ask:
        return [] if row.ask["takes"] else ["screen"]
    if row.state == "working" and row.retrying:
        return ["interrupt"]
    if row.hold and row.hold["kind"] in AT_HOLD:
        return AT_HOLD[row.hold["kind"]]
    if row.moved_to and failed and failed.turn:  # to try it again would do that work twice
        failed = None
    if row.failure_hold:
        return ["retry", "go"] if failed else ["go"]
    if failed and failed.turn is None:
        return ["retry", "cancel"]
    mending = ["fix"] if check_failed and row.state == "idle" else []
    if row.hold:
        return [*mending, "go"]
    return ["retry", *mending] if failed else mending
