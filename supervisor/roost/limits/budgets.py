"""Whether a pane, or its team, has spent more than it may."""

import asyncio
import json
import math
import time
from collections.abc import Iterable
from contextlib import suppress

from roost import shapes
from roost.errors import Invalid, NotFound
from roost.limits import budget_queries
from roost.limits.budget_queries import TeamBudget
from roost.panes.context import Context
from roost.panes.pane_state import PaneState
from roost.records import spending
from roost.records.database import Database
from roost.records.spending import Prices, cost
from roost.text import excerpt
from roost.vendor import Usage


def checked(budget: shapes.Budget | None) -> shapes.Budget | None:
    if budget and not all(0 < limit < math.inf for limit in (budget.get("tokens", 1), budget.get("dollars", 1))):
        raise Invalid("A budget must be more than 0.")
    return budget or None


def verdict(calls: Iterable[Usage], budget: shapes.Budget, own: Prices, who: str = "It") -> str | None:
    """Why no more may be spent; None while it may."""
    tokens, dollars = 0, 0.0
    for call in calls:
        tokens += call.input + call.output
        if "dollars" in budget:
            if (spent := cost(call, own)) is None:
                return _unpriced(call.model)
            dollars += spent
    if tokens > budget.get("tokens", tokens):
        return f"{who} has used {tokens:,} tokens of a budget of {budget['tokens']:,}."
    if dollars > budget.get("dollars", dollars):
        return f"{who} has spent ${dollars:.4f} of a budget of ${budget['dollars']:g}."
    return None


def forewarning(vendor: str, model: str | None, own: Prices) -> str | None:
    """What can be said of a budget in dollars before a call has been made."""
    if model is None:
        return (
            f"roost learns {vendor}'s model at its first call. If that has no known price, a budget in dollars holds "
            f"the pane there. {_how_to_price('MODEL')}"
        )
    return _unpriced(model) if cost(Usage(model=model, input=1, output=1), own) is None else None


def _unpriced(model: str | None) -> str:
    if model is None:
        return "Its CLI does not store which model it calls, so a budget in dollars cannot be kept. Give one in tokens."
    return f"The model {model} has no known price, so a budget in dollars cannot be kept. {_how_to_price(model)}"


def _how_to_price(model: str) -> str:
    lines = f"[prices.{json.dumps(model, ensure_ascii=False)}]\ninput = 3\ncached = 0.3\noutput = 15"
    return f"Add its dollars for a million tokens to the config, like this:\n{lines}"


class Meter:
    def __init__(self, pane: PaneState, weighing: asyncio.Lock) -> None:
        self.pane = pane
        self._weighing = weighing  # shared, so that an older verdict on a team never lands after a newer one
        self.overspent: str | None = None  # why the pane must stop
        self.applies = False  # it has a budget, or shares one
        self._own: str | None = None  # the same, by its own budget alone
        self._checked: object = None
        self._prices: Prices = {}

    async def check(self) -> str | None:
        pane, budget = self.pane, self.pane.row.budget
        teams = budget_queries.budgets_over(pane.db, pane.id)
        budgets = [each for each in (budget, *(team.budget for team in teams)) if each]
        self.applies = bool(budgets)
        if self.overspent or self._checked != (budgets, pane.calls_counted, self._prices):
            self._prices = _prices_of(pane.context, self._prices) if budgets else {}
        if (reading := (budgets, pane.calls_counted, self._prices)) != self._checked:
            self._own = await pane.db.read_aside(_of_pane, pane.id, budget, self._prices) if budget else None
            teams = [await _weigh(pane.context, team, self._prices, self._weighing) for team in teams]
            await self._forewarn(in_dollars=any("dollars" in each for each in budgets))
            self._checked = reading
        overspent = self._own or next((team.overspent for team in teams if team.overspent), None)
        if overspent and not self.overspent:
            pane.insist("budget.passed", {"why": overspent})
        self.overspent = overspent
        return overspent

    async def _forewarn(self, *, in_dollars: bool) -> None:
        pane, row, warning = self.pane, self.pane.row, None
        if in_dollars and (launch := pane.launch) and launch.store and not pane.view()["usage"]["input"]:
            model = row.model or budget_queries.usual_model(pane.db, pane.id, launch.vendor)
            warning = await asyncio.to_thread(forewarning, launch.vendor, model, self._prices)
        if warning != row.warning and (in_dollars or self._checked):
            pane.insist("pane.warning", {"warning": warning}, warning=warning)


async def left(pane: PaneState) -> shapes.Budget | None:
    """What remains of a pane's own budget."""
    budget, own = pane.row.budget, _prices_of(pane.context, {})

    def read(db: Database, rest: shapes.Budget) -> shapes.Budget:
        for call in spending.of_pane(db, pane.id):
            if "tokens" in rest:
                rest["tokens"] = max(1, rest["tokens"] - call.input - call.output)
            if "dollars" in rest:
                rest["dollars"] = max(1e-6, rest["dollars"] - (cost(call, own) or 0))
        return rest

    return await pane.db.read_aside(read, budget.copy()) if budget else None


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


async def _weigh(context: Context, team: TeamBudget, own: Prices, weighing: asyncio.Lock) -> TeamBudget:
    """One member works out the verdict, and the others are woken to read it."""
    db = context.db
    async with weighing:
        team = db.find(TeamBudget, team.id) or team
        overspent = await db.read_aside(_of_team, team, own)
        if overspent != team.overspent:
            team = db.update(team, overspent=overspent)
            context.wake(budget_queries.members(db, team.team))
    return team


def _prices_of(context: Context, last: Prices) -> Prices:
    with suppress(Invalid):  # the config is being edited
        return context.config().prices
    return last


def _of_pane(db: Database, pane: int, budget: shapes.Budget, own: Prices) -> str | None:
    return verdict(spending.of_pane(db, pane), budget, own)


def _of_team(db: Database, team: TeamBudget, own: Prices) -> str | None:
    return verdict(budget_queries.of_team(db, team.team, team.since), team.budget, own, f"The team {team.team}")
