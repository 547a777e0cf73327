"""Whether a pane has spent more than it may."""

from functools import lru_cache

from roost import prices, shapes
from roost.panes.record import Record
from roost.records import turns, views
from roost.records.database import Database
from roost.stores.reader import COUNTS
from roost.vendor import Usage

_cost = lru_cache(maxsize=1 << 14)(prices.cost)


class Meter:
    def __init__(self, pane: Record) -> None:
        self.pane = pane
        self.overspent: str | None = None  # why the pane must stop
        self._checked: object = None

    async def check(self) -> str | None:
        pane, budget = self.pane, self.pane.row.budget
        if (reading := budget and (budget, pane.calls_counted)) != self._checked:
            overspent = await pane.db.read_aside(_overspent, pane.id, budget) if budget else None
            if overspent and not self.overspent:
                pane.insist("budget.passed", {"why": overspent})
            self._checked, self.overspent = reading, overspent
        return self.overspent


def _overspent(db: Database, pane: int, budget: shapes.Budget) -> str | None:
    used = views.usage(db, "pane", pane)
    if "tokens" in budget and (tokens := used["input"] + used["output"]) > budget["tokens"]:
        return f"It has used {tokens:,} tokens of a budget of {budget['tokens']:,}."
    if "dollars" in budget:
        spent = 0.0
        for call in turns.calls(db, pane):
            cost = _cost(Usage(model=call.model, cost=call.cost, **{name: getattr(call, name) for name in COUNTS}))
            if cost is None:
                return f"The model {call.model} has no known price, so a budget in dollars cannot be kept."
            spent += cost
        if spent > budget["dollars"]:
            return f"It has spent ${spent:.4f} of a budget of ${budget['dollars']:g}."
    return None
