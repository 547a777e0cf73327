"""Where each pane works, and what it shows of the changesets there. A pane may have several; the first is its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row


@dataclass(frozen=True, kw_only=True)
class Workplace(Row):
    table = "workplaces"
    pane: int
    folder: str
    project: str
    measured: int = 0  # the last turn whose changes are on record, or never will be


@dataclass(frozen=True, kw_only=True)
class PaneChangeset(Row):
    table = "pane_changesets"
    pane: int
    changeset: int
    present: bool = True  # false once the pane has moved on; its earlier turns still refer to it


class PaneWork(NamedTuple):
    changes: shapes.Changes | None
    check: shapes.Check | None
    checking: bool
    landing: shapes.LandingPhase | None
    conflicts: list[str]
    warnings: list[str]


class TurnWork(NamedTuple):
    changes: shapes.Changes | None
    check: shapes.Check | None
    doubt: str | None
    undone: bool


def of(db: Database, pane: int) -> Workplace | None:
    return db.first(Workplace, "pane = ?", pane)


def changesets(db: Database, pane: int) -> Sequence[PaneChangeset]:
    return db.few(PaneChangeset, "pane = ? ORDER BY id", pane)


def pane_work(db: Database, pane: int) -> PaneWork:
    query = """
        SELECT changes, verdict, checking, warning, no_checkpoint, repository, conflicts,
            (SELECT phase FROM landings WHERE landings.path = root AND ended_at IS NULL AND part_of IS NULL) AS landing
        FROM pane_changesets JOIN changesets ON changeset = changesets.id LEFT JOIN worktrees ON path = root
        WHERE pane = ? AND present ORDER BY pane_changesets.id"""
    rows = db.run(query, pane).fetchall()
    return PaneWork(
        changes=_summed([row["changes"] for row in rows]),
        check=_worst([row["verdict"] for row in rows]),
        checking=any(row["checking"] for row in rows),
        landing=next((row["landing"] for row in rows if row["landing"]), None),
        conflicts=list(
            dict.fromkeys(_holder(db, row["repository"], each) for row in rows for each in row["conflicts"] or ())
        ),
        warnings=[row[name] for row in rows for name in ("no_checkpoint", "warning") if row[name]],
    )


def turn_work(db: Database, turn: int) -> TurnWork:
    """A turn has no changes until they are known in all its repositories."""
    rows = db.run("SELECT changes, verdict, doubt, undone, ended_at FROM checkpoints WHERE turn = ?", turn).fetchall()
    measured = all(row["changes"] or row["ended_at"] for row in rows)
    return TurnWork(
        changes=_summed([row["changes"] for row in rows]) if measured else None,
        check=_worst([row["verdict"] for row in rows]),
        doubt=next((row["doubt"] for row in rows if row["doubt"]), None),
        undone=any(row["undone"] for row in rows),
    )


def _holder(db: Database, repository: str, branch: str) -> str:
    """The pane that has the branch's worktree, or else the branch."""
    query = """
        SELECT min(name) FROM worktrees JOIN changesets ON root = path
        JOIN pane_changesets ON changeset = changesets.id AND present JOIN panes ON pane = panes.id
        WHERE repository = ? AND worktrees.branch = ?"""
    return str(db.value(query, repository, branch) or branch)


def _summed(each: Sequence[shapes.Changes | None]) -> shapes.Changes | None:
    if not (known := [changes for changes in each if changes]):
        return None
    return shapes.Changes(
        files=sum(changes["files"] for changes in known),
        added=sum(changes["added"] for changes in known),
        removed=sum(changes["removed"] for changes in known),
    )


def _worst(checks: Sequence[shapes.Check | None]) -> shapes.Check | None:
    return min((check for check in checks if check), key=lambda check: check["passed"], default=None)
