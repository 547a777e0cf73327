"""Queries about budgets, and what has been spent under them."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from roost import shapes
from roost.records.database import Database
from roost.records.rows import Row
from roost.records.spending import USED, usages
from roost.vendor import Usage

IN_TEAM = "SELECT pane FROM lineage WHERE ancestor IN (SELECT id FROM panes WHERE team = ?1)"
DERIVED = "SELECT pane FROM lineage WHERE ancestor = ?1"
ANCESTORS = "SELECT ancestor FROM lineage WHERE pane = ?1"


@dataclass(frozen=True, kw_only=True)
class PaneBudget(Row):
    """It covers a pane and all that derive from it, and outlasts that pane."""

    table = "budgets"
    pane: int
    budget: shapes.Budget
    overspent: str | None = None


@dataclass(frozen=True, kw_only=True)
class TeamBudget(Row):
    table = "team_budgets"
    team: str
    budget: shapes.Budget
    since: float  # a member that was removed after this still counts
    called: str | None = None  # how a sentence names its members, if not as a team
    overspent: str | None = None


SharedBudget = PaneBudget | TeamBudget


def add_ancestors(db: Database, pane: int, source: int | None) -> None:
    """A pane is its own first ancestor. The others are its source's."""
    query = "INSERT OR IGNORE INTO lineage SELECT ?2, ancestor FROM lineage WHERE pane = ?1 UNION SELECT ?2, ?2"
    db.run(query, source, pane)


def derived(db: Database, pane: int) -> list[int]:
    """The listed panes that have this one among their ancestors."""
    return [each for (each,) in db.run(f"SELECT id FROM panes WHERE id IN ({DERIVED}) ORDER BY id", pane)]


def members(db: Database, team: str) -> list[int]:
    """With the panes that derive from them."""
    return [each for (each,) in db.run(f"SELECT id FROM panes WHERE id IN ({IN_TEAM}) ORDER BY id", team)]


def sharers(db: Database, shared: SharedBudget) -> list[int]:
    return derived(db, shared.pane) if isinstance(shared, PaneBudget) else members(db, shared.team)


def is_shared(db: Database, budget: PaneBudget) -> bool:
    return bool(db.value(f"{DERIVED} AND pane != ancestor", budget.pane))


def team_budget(db: Database, team: str) -> TeamBudget | None:
    return db.first(TeamBudget, "team = ?", team)


def nearest(db: Database, pane: int) -> PaneBudget | None:
    return db.first(PaneBudget, f"pane IN ({ANCESTORS}) ORDER BY pane DESC", pane)


def covering(db: Database, pane: int) -> list[SharedBudget]:
    """Those of its ancestors, nearest first, and then those of their teams."""
    own = db.few(PaneBudget, f"pane IN ({ANCESTORS}) ORDER BY pane DESC", pane)
    return [*own, *db.few(TeamBudget, f"team IN (SELECT team FROM panes WHERE id IN ({ANCESTORS}))", pane)]


def spent_under(db: Database, shared: SharedBudget) -> Iterator[Usage]:
    """The calls of panes that have been removed count too."""
    both = f"SELECT {USED} FROM calls WHERE pane IN ({{}}) UNION ALL SELECT {USED} FROM past_calls WHERE {{}}"
    if isinstance(shared, PaneBudget):
        return usages(db.run(both.format(DERIVED, f"pane IN ({DERIVED})"), shared.pane))
    return usages(db.run(both.format(IN_TEAM, "team = ?1 AND removed_at >= ?2"), shared.team, shared.since))


def usual_model(db: Database, pane: int, vendor: str) -> str | None:
    """The pane's latest; or else the latest that a vendor's CLI chose by itself."""
    own = "SELECT model FROM calls WHERE pane = ? ORDER BY id DESC"
    others = """
        SELECT calls.model FROM calls JOIN panes ON pane = panes.id
        WHERE vendor = ? AND panes.model IS NULL ORDER BY calls.id DESC"""
    return db.value(own, pane) or db.value(others, vendor) or None


def note_saved(db: Database, file: str, name: str, pane: int) -> None:
    db.run("INSERT OR REPLACE INTO saved_budgets VALUES (?, ?, ?)", file, name, pane)


def saved_pane(db: Database, file: str, name: str) -> int | None:
    return db.value("SELECT pane FROM saved_budgets WHERE file = ? AND name = ?", file, name) or None


def begin_team_budget(db: Database, team: str, budget: shapes.Budget, called: str) -> None:
    """One that leaves out what the team's removed panes have spent so far."""
    db.run("DELETE FROM team_budgets WHERE team = ?", team)
    db.insert(TeamBudget(team=team, budget=budget, since=time.time(), called=called))
