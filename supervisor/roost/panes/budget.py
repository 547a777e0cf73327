"""Whether a pane has spent more than it may."""

from functools import lru_cache

from roost import prices, shapes
from roost.records import views
from roost.records.database import Database
from roost.records.rows import Call
from roost.stores.reader import COUNTS
from roost.vendor import Usage

_cost = lru_cache(maxsize=1 << 14)(prices.cost)


class Meter:
    def __init__(self, db: Database, pane: int) -> None:
        self.db, self.pane = db, pane
        self.overspent: str | None = None  # why the pane must stop
        self._reading: object = None

    def check(self, budget: shapes.Budget | None) -> str | None:
        reading = (budget, views.usage(self.db, "pane", self.pane)) if budget else None
        if reading != self._reading:
            overspent = _overspent(self.db, self.pane, *reading) if reading else None
            if overspent and not self.overspent:
                with self.db.transaction():
                    self.db.emit("budget.passed", self.pane, why=overspent)
            self._reading, self.overspent = reading, overspent
        return self.overspent


def _overspent(db: Database, pane: int, budget: shapes.Budget, used: shapes.Usage) -> str | None:
    if "tokens" in budget and (tokens := used["input"] + used["output"]) > budget["tokens"]:
        return f"It has used {tokens:,} tokens of a budget of {budget['tokens']:,}."
    if "dollars" in budget:
        spent = 0.0
        for call in db.select(Call, "pane = ?", pane):
            cost = _cost(Usage(model=call.model, cost=call.cost, **{name: getattr(call, name) for name in COUNTS}))
            if cost is None:
                return f"The model {call.model} has no known price, so a budget in dollars cannot be kept."
            spent += cost
        if spent > budget["dollars"]:
            return f"It has spent ${spent:.4f} of a budget of ${budget['dollars']:g}."
    return None
