"""Setting budgets. One covers the pane that was given it, and every pane that its work goes on in."""

import math
import time

from roost import shapes
from roost.errors import Invalid, NotFound
from roost.limits import budget_queries
from roost.limits.budget_queries import PaneBudget, TeamBudget
from roost.records.database import Database
from roost.records.rows import PaneRow
from roost.text import excerpt


def checked(budget: shapes.Budget | None) -> shapes.Budget | None:
    if budget and not all(0 < limit < math.inf for limit in (budget.get("tokens", 1), budget.get("dollars", 1))):
        raise Invalid("A budget must be more than 0.")
    return budget or None


def begin(db: Database, row: PaneRow) -> None:
    """For a new pane, whose row has the budget that was asked for."""
    if row.budget:
        db.insert(PaneBudget(pane=row.id, budget=row.budget))
    derive(db, row.id, row.parent)


def derive(db: Database, pane: int, source: int | None) -> None:
    """A new pane goes on with another's work, so the budgets that cover that one, now or later, cover it too."""
    budget_queries.add_ancestors(db, pane, source)
    _show_nearest(db, pane)


def set_for_pane(db: Database, pane: int, budget: shapes.Budget | None) -> list[int]:
    """Change the budget that a pane shows, for all that share it. Returns those panes."""
    known = budget_queries.nearest(db, pane)
    sharers = budget_queries.derived(db, known.pane if known else pane)
    with db.transaction():
        if budget and known:
            db.update(known, budget=budget)
        elif budget:
            db.insert(PaneBudget(pane=pane, budget=budget))
        elif known:
            db.delete(known)
        for sharer in sharers:
            db.emit("budget.set", sharer, budget=_show_nearest(db, sharer).budget)
    return sharers


def replace_spent(db: Database, pane: int, budget: shapes.Budget | None) -> list[int]:
    """Change the budget that holds a pane, which may be its team's or a distant ancestor's."""
    spent = next((each for each in budget_queries.covering(db, pane) if each.overspent), None)
    if isinstance(spent, TeamBudget):
        return set_for_team(db, spent.team, budget)
    return set_for_pane(db, spent.pane if spent else pane, budget)


def set_for_team(db: Database, team: str, budget: shapes.Budget | None) -> list[int]:
    """Returns the panes that share it."""
    known, members = budget_queries.team_budget(db, team), budget_queries.members(db, team)
    if not (known or members):
        raise NotFound(f"No pane is in the team '{excerpt(team, 80)}'.", "`roost new --team` puts one there.")
    with db.transaction():
        if budget and known:
            db.update(known, budget=budget)
        elif budget:
            db.insert(TeamBudget(team=team, budget=budget, since=time.time()))
        elif known:
            db.delete(known)
        for member in members:
            db.emit("budget.set", member, team=team, budget=budget)
    return list(members)


def _show_nearest(db: Database, pane: int) -> PaneRow:
    row, nearest = db.get(PaneRow, pane), budget_queries.nearest(db, pane)
    return db.update(row, budget=nearest and nearest.budget, budget_of=nearest and nearest.pane)
