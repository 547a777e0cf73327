"""Queries about turns and their calls."""

from collections.abc import Iterator

from roost.records import tool_steps
from roost.records.database import Database
from roost.records.rows import CallRow, PaneRow, Turn

PAGE = 1 << 20  # characters of prompts, replies and steps
STEP = 300  # characters that a step is taken to have


def page(db: Database, pane: int, after: int = 0, limit: int = 1000, steps: int | None = None) -> list[Turn]:
    """The turns that follow an id: no more than `limit`, and fewer if they are long with so many `steps`."""
    return _fitting(db, db.each(Turn, "pane = ? AND id > ? ORDER BY id LIMIT ?", pane, after, limit), steps)


def page_before(db: Database, pane: int, before: int, limit: int, steps: int | None = None) -> list[Turn]:
    found = db.each(Turn, "pane = ? AND id < ? ORDER BY id DESC LIMIT ?", pane, before, limit)
    return _fitting(db, found, steps)[::-1]


def _fitting(db: Database, turns: Iterator[Turn], steps: int | None) -> list[Turn]:
    found: list[Turn] = []
    size = 0
    for turn in turns:
        found.append(turn)
        count = tool_steps.count(db, turn.id)
        size += STEP * (count if steps is None else min(count, steps))
        if (size := size + len(turn.prompt) + len(turn.reply or "")) > PAGE:
            break
    return found


def pages(db: Database, pane: int, after: int = 0) -> Iterator[list[Turn]]:
    while found := page(db, pane, after):
        yield found
        after = found[-1].id


def still_open(db: Database, pane: int) -> list[Turn]:
    """Oldest first. There are several only if a person has begun a turn while another waits for its subagents."""
    ids = "SELECT id FROM turns INDEXED BY open_turns WHERE pane = ? AND outcome IS NULL"
    return list(db.few(Turn, f"id IN ({ids}) ORDER BY id", pane))


def unannounced(db: Database, pane: int) -> list[Turn]:
    """The first of the turns whose start or end has not been acted on."""
    due = """
        SELECT id FROM turns INDEXED BY unjudged_turns
        WHERE pane = ? AND NOT judged AND (outcome IS NOT NULL OR NOT announced)"""
    return list(db.few(Turn, f"id IN ({due}) ORDER BY id LIMIT 100", pane))


def unseen_failure(db: Database, pane: int) -> Turn | None:
    """The latest, however many turns have gone well since."""
    latest = "SELECT max(id) FROM turns INDEXED BY unseen_failures WHERE pane = ? AND unseen_failure"
    return db.first(Turn, f"id = ({latest})", pane)


def mark_seen(db: Database, pane: int) -> None:
    db.run("UPDATE turns INDEXED BY unseen_failures SET unseen_failure = 0 WHERE pane = ? AND unseen_failure", pane)


def last(db: Database, pane: int) -> Turn | None:
    return db.first(Turn, "pane = ? ORDER BY id DESC", pane)


def asked_since(db: Database, pane: int, turn: int) -> int:
    """How many turns someone has asked for after that one. One that takes up work after a limit is not another."""
    retries = "SELECT turn FROM prompts WHERE pane = ? AND tries AND turn IS NOT NULL"
    asked = f"SELECT count(*) FROM turns WHERE pane = ? AND id > ? AND NOT unprompted AND id NOT IN ({retries})"
    return int(db.value(asked, pane, turn, pane))


def first_prompt(db: Database, pane: int) -> str | None:
    return db.value("SELECT prompt FROM turns WHERE pane = ? ORDER BY id", pane) or None


def keyed(db: Database, pane: int, key: str | None) -> int | None:
    """The turn that the prompt with this key began or joined."""
    begun = db.value("SELECT id FROM turns WHERE pane = ? AND key = ?", pane, key)
    return begun or db.value("SELECT turn FROM steers WHERE pane = ? AND key = ?", pane, key) or None


def join(db: Database, turn: Turn, key: str) -> None:
    db.run("INSERT OR IGNORE INTO steers VALUES (?, ?, ?)", turn.pane, key, turn.id)


def steer(db: Database, turn: Turn, key: str, text: str) -> None:
    join(db, turn, key)
    db.update(turn, prompt=f"{turn.prompt}\n\n{text}")


def last_completed(db: Database, pane: int) -> Turn | None:
    return db.first(Turn, "pane = ? AND outcome = 'completed' ORDER BY id DESC", pane)


def last_failed(db: Database, pane: int) -> Turn | None:
    return db.first(Turn, "pane = ? AND error IS NOT NULL ORDER BY id DESC", pane)


def last_start(db: Database, pane: int) -> float:
    return float(db.value("SELECT started_at FROM turns WHERE pane = ? ORDER BY id DESC", pane) or 0)


def any_in(db: Database, pane: int, session: str) -> bool:
    return bool(db.value("SELECT 1 FROM turns WHERE pane = ? AND session = ?", pane, session))


def any_said(db: Database, pane: int, session: str, words: str) -> bool:
    return bool(
        db.value("SELECT 1 FROM turns WHERE pane = ? AND session = ? AND instr(prompt, ?)", pane, session, words)
    )


def calls(db: Database, pane: int) -> Iterator[CallRow]:
    return db.each(CallRow, "pane = ?", pane)


def after(db: Database, pane: int, turn: int) -> list[Turn]:
    return list(db.few(Turn, "pane = ? AND id > ? ORDER BY id", pane, turn))


def last_ended(db: Database, pane: int) -> int:
    return int(db.value("SELECT max(id) FROM turns WHERE pane = ? AND outcome IS NOT NULL", pane) or 0)


def waited(db: Database, pane: PaneRow, now: float) -> float:
    """The seconds of a pane's turns that have gone in waiting for a person's answers."""
    if pane.state != "awaiting_input" or (turn := last(db, pane.id)) is None:
        return pane.waited
    ended = turn.ended_at if turn.outcome and turn.ended_at else now
    return pane.waited + max(0, ended - max(pane.since, turn.started_at))


def effort(db: Database, pane: PaneRow, now: float) -> tuple[float, str | None]:
    """The seconds that a pane's turns have taken so far, less those waits, and the outcome of its last."""
    query = "SELECT total(coalesce(ended_at, ?) - started_at) FROM turns WHERE pane = ?"
    outcome = db.value("SELECT outcome FROM turns WHERE pane = ? ORDER BY id DESC", pane.id)
    return max(0, db.value(query, now, pane.id) - waited(db, pane, now)), outcome
