"""Whether a pane, with those that share its budget, has spent more than it may."""

import asyncio
import json
from collections.abc import Iterable
from contextlib import suppress

from roost import shapes
from roost.errors import Invalid
from roost.limits import budget_queries
from roost.limits.budget_queries import SharedBudget, TeamBudget
from roost.panes.context import Context
from roost.panes.pane_state import PaneState
from roost.records.database import Database
from roost.records.spending import Prices, cost
from roost.vendor import Usage


def verdict(calls: Iterable[Usage], budget: shapes.Budget, own: Prices, who: str) -> str | None:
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
    def __init__(self, pane: PaneState, judging: asyncio.Lock) -> None:
        self.pane = pane
        self.overspent: str | None = None  # why the pane must stop
        self.spent: SharedBudget | None = None  # the budget that says so
        self.applies = False  # a budget covers it
        self._judging = judging  # all meters share it, so that an older verdict never lands after a newer one
        self._checked: object = None
        self._prices: Prices = {}

    async def check(self) -> str | None:
        pane, covering = self.pane, budget_queries.covering(self.pane.db, self.pane.id)
        budgets = [(each.table, each.id, each.budget) for each in covering]
        self.applies = bool(covering)
        if self.overspent or self._checked != (budgets, pane.calls_counted, self._prices):
            self._prices = _prices_of(pane.context, self._prices) if covering else {}
        if (reading := (budgets, pane.calls_counted, self._prices)) != self._checked:
            covering = [await self._judge(each) for each in covering]
            await self._forewarn(in_dollars=any("dollars" in each.budget for each in covering))
            self._checked = reading
        self.spent = next((each for each in covering if each.overspent), None)
        overspent = self.spent.overspent if self.spent else None
        if overspent and not self.overspent:
            pane.amend_or_defer("budget.passed", {"why": overspent})
        self.overspent = overspent
        return overspent

    async def _judge(self, shared: SharedBudget) -> SharedBudget:
        """One pane works out the verdict, and the others that share the budget are woken to read it."""
        db = self.pane.db
        async with self._judging:
            shared = db.find(type(shared), shared.id) or shared
            overspent = await db.read_aside(_verdict_on, shared, self._prices)
            if overspent != shared.overspent:
                shared = db.update(shared, overspent=overspent)
                self.pane.context.wake(budget_queries.sharers(db, shared))
        return shared

    async def _forewarn(self, *, in_dollars: bool) -> None:
        pane, row, warning = self.pane, self.pane.row, None
        if in_dollars and (launch := pane.launch) and launch.store and not pane.view()["usage"]["input"]:
            model = row.model or budget_queries.usual_model(pane.db, pane.id, launch.vendor)
            warning = await asyncio.to_thread(forewarning, launch.vendor, model, self._prices)
        if warning != row.warning and (in_dollars or self._checked):
            pane.amend_or_defer("pane.warning", {"warning": warning}, warning=warning)


def _prices_of(context: Context, last: Prices) -> Prices:
    with suppress(Invalid):  # the config is being edited
        return context.config().prices
    return last


def _verdict_on(db: Database, shared: SharedBudget, own: Prices) -> str | None:
    if isinstance(shared, TeamBudget):
        who = shared.called or f"The team {shared.team}"
    else:
        who = "Its work, over several panes," if budget_queries.is_shared(db, shared) else "It"
    return verdict(budget_queries.spent_under(db, shared), shared.budget, own, who)
