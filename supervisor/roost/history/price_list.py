"""Where a scan looks up prices. Importing the list takes as long as starting roost, so a large scan has it aside."""

from collections.abc import Callable
from contextlib import ExitStack

from roost import prices
from roost.history import workers


class PriceList(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._ask: Callable[[str], prices.Schedule] | None = None

    def look_up(self, model: str) -> prices.Schedule:
        return (self._ask or prices.schedule)(model)

    def import_aside(self) -> None:
        if self._ask is None and workers.can_fork():
            self._ask = self.enter_context(workers.aside(prices.schedule, prices.load))
