"""Queries about backlogs, tasks and reviews."""

from collections.abc import Iterable, Iterator

from roost import shapes
from roost.backlog.rows import BacklogRow, ReviewRow, TaskRow
from roost.limits import budget_queries
from roost.records.database import Database
from roost.records.rows import Prompt

OPEN = "state NOT IN ('done', 'dropped')"
PAGE = 500  # tasks


def backlog(db: Database, project: str) -> BacklogRow | None:
    return db.first(BacklogRow, "project = ?", project)


def overspent(db: Database, row: BacklogRow) -> str | None:
    """Why its budget lets no more tasks start."""
    budget = budget_queries.team_budget(db, row.team)
    return budget.overspent if budget else None


def named(db: Database, name: str) -> TaskRow | None:
    return db.first(TaskRow, "name = ?", name)


def of_pane(db: Database, pane: int) -> TaskRow | None:
    return db.first(TaskRow, "pane = ?", pane)


def in_worktree(db: Database, path: str) -> TaskRow | None:
    return db.first(TaskRow, f"path = ? AND {OPEN}", path)


def open_in(db: Database, project: str) -> list[TaskRow]:
    return db.select(TaskRow, f"project = ? AND {OPEN} ORDER BY id", project)


def pages(db: Database, project: str | None, since: float) -> Iterator[list[TaskRow]]:
    """Less those that were done or dropped before `since`."""
    where, after = f"id > ? AND project = coalesce(?, project) AND ({OPEN} OR changed_at >= ?) ORDER BY id LIMIT ?", 0
    while page := db.select(TaskRow, where, after, project, since, PAGE):
        yield page
        after = page[-1].id


def begun(db: Database) -> list[TaskRow]:
    """Those that have something to follow or to clean up."""
    states = "'working', 'checking', 'reviewing', 'landing', 'ready', 'stuck', 'done', 'dropped'"
    ids = f"SELECT id FROM tasks WHERE state IN ({states}) AND cleaned = 0 UNION SELECT id FROM tasks WHERE pane > 0"
    return db.select(TaskRow, f"id IN ({ids}) ORDER BY id")


def startable(db: Database, project: str, most: int) -> list[TaskRow]:
    unmet = "SELECT 1 FROM json_each(tasks.after) JOIN tasks t ON t.name = value WHERE t.state != 'done'"
    where = f"state = 'waiting' AND project = ? AND proposed_by IS NULL AND NOT EXISTS ({unmet})"
    return db.select(TaskRow, f"{where} ORDER BY id LIMIT ?", project, max(0, most))


def states(db: Database) -> dict[str, shapes.TaskState]:
    return dict(db.run("SELECT name, state FROM tasks").fetchall())


def states_of(db: Database, names: list[str]) -> dict[str, shapes.TaskState]:
    return dict(db.run("SELECT name, state FROM json_each(?) JOIN tasks ON name = value", names).fetchall())


def sources(db: Database, project: str) -> dict[str, str]:
    return dict(db.run("SELECT source, name FROM tasks WHERE project = ? AND source IS NOT NULL", project).fetchall())


def open_count(db: Database, project: str) -> int:
    return int(db.value(f"SELECT count(*) FROM tasks WHERE project = ? AND {OPEN}", project))


def awaited_vendors(db: Database, project: str) -> list[str]:
    """Those that its waiting tasks name, for the work or for a review."""
    query = """
        SELECT value FROM tasks, json_each(vendors) WHERE project = ?1 AND state = 'waiting'
        UNION SELECT reviewer FROM tasks WHERE project = ?1 AND state = 'waiting' AND reviewer IS NOT NULL"""
    return [name for (name,) in db.run(query, project)]


def proposals(db: Database, project: str) -> int:
    where = "project = ? AND state = 'waiting' AND proposed_by IS NOT NULL AND issue IS NULL"
    return int(db.value(f"SELECT count(*) FROM tasks WHERE {where}", project))


def add(db: Database, task: TaskRow, text: str) -> TaskRow:
    with db.transaction():
        task = db.insert(task)
        db.run("INSERT INTO task_texts VALUES (?, ?)", task.id, text)
    return task


def text_of(db: Database, task: int) -> str:
    return str(db.value("SELECT text FROM task_texts WHERE task = ?", task))


def own_prompt(db: Database, task: TaskRow) -> Prompt | None:
    """The last that roost queued for it, or the one that took that up after a rate limit."""
    prompt = db.find(Prompt, task.prompt or 0)
    while prompt and prompt.sequel:
        prompt = db.find(Prompt, prompt.sequel)
    return prompt


def keep_turns(db: Database, task: int, turns: Iterable[shapes.Turn]) -> None:
    for turn in turns:
        db.run("INSERT OR REPLACE INTO task_turns VALUES (?, ?, ?)", turn["id"], task, turn)


def kept_turns(db: Database, task: int) -> list[shapes.Turn]:
    return [turn for (turn,) in db.run("SELECT turn FROM task_turns WHERE task = ? ORDER BY id", task)]


def reviews(db: Database, task: int) -> list[ReviewRow]:
    return db.select(ReviewRow, "task = ? ORDER BY id", task)


def open_reviews(db: Database) -> list[ReviewRow]:
    return db.select(ReviewRow, "ended_at IS NULL ORDER BY id")


def forget_undecided(db: Database, task: int) -> None:
    """So that the same revision is reviewed anew."""
    db.run("DELETE FROM reviews WHERE task = ? AND ended_at IS NOT NULL AND verdict IS NULL", task)
