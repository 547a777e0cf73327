"""Queries about budgets, and what has been spent under them."""

from collections.abc import Iterator
from dataclasses import dataclass

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row
from roost.records.spending import USED, usages
from roost.vendor import Usage

MEMBERS = """
    WITH RECURSIVE members(id) AS (
        SELECT id FROM panes WHERE team = ? UNION SELECT panes.id FROM panes JOIN members ON parent = members.id)
    SELECT id FROM members"""


@dataclass(frozen=True, kw_only=True)
class TeamBudget(Row):
    table = "team_budgets"
    team: str
    budget: shapes.Budget
    since: float  # a member that was removed after this still counts
    overspent: str | None = None


def team_budget(db: Database, team: str) -> TeamBudget | None:
    return db.first(TeamBudget, "team = ?", team)


def budgets_over(db: Database, pane: int) -> list[TeamBudget]:
    """That of its team, and those of the panes that spawned it."""
    teams = """
        WITH RECURSIVE line(team, parent) AS (
            SELECT team, parent FROM panes WHERE id = ?
            UNION SELECT panes.team, panes.parent FROM panes JOIN line ON panes.id = line.parent)
        SELECT team FROM line"""
    return db.select(TeamBudget, f"team IN ({teams})", pane)


def members(db: Database, team: str) -> list[int]:
    """With the panes that they spawned."""
    return [pane for (pane,) in db.run(MEMBERS, team)]


def of_team(db: Database, team: str, since: float) -> Iterator[Usage]:
    query = f"""
        SELECT {USED} FROM calls WHERE pane IN ({MEMBERS})
        UNION ALL SELECT {USED} FROM past_calls WHERE team = ? AND removed_at >= ?"""
    return usages(db.run(query, team, team, since))


def usual_model(db: Database, pane: int, vendor: str) -> str | None:
    """The pane's latest; or else the latest that a vendor's CLI chose by itself."""
    own = "SELECT model FROM calls WHERE pane = ? ORDER BY id DESC"
    others = """
        SELECT calls.model FROM calls JOIN panes ON pane = panes.id
        WHERE vendor = ? AND panes.model IS NULL ORDER BY calls.id DESC"""
    return db.value(own, pane) or db.value(others, vendor) or None
