"""A question at the foot of a box, which has the keys until it is answered."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from roost.terminal.keys import Key
from roost.text import read_budget
from roost.ui.dialogs import Confirm, Field
from roost.ui.spans import line, wrap
from roost.ui.theme import BOLD, REVERSE, Theme
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Budget


class AsksAtFoot:
    _asking: Field | Confirm | None = None

    def insert(self, text: str) -> None:
        if isinstance(self._asking, Field):
            self._asking.insert(text)

    def _answer(self, key: Key) -> None:
        """An answer may lead to another question."""
        if (asking := self._asking) and not asking.press(key) and self._asking is asking:
            self._asking = None

    def _question(self, cols: int, theme: Theme) -> list[str]:
        if isinstance(asking := self._asking, Confirm):
            first, *rest = wrap(asking.label, cols - 9, 6)
            head = line(cols, [(" y/n ", theme.asking + REVERSE + BOLD), (f" {first}", BOLD)])
            return [head, *(line(cols, [(f"      {each}", BOLD)]) for each in rest)]
        if asking:
            return [asking.row(cols, [(f" {asking.label} ", theme.accent + REVERSE + BOLD), (" ", "")], focused=True)]
        return []


def budget_field(space: Workspace, accept: Callable[[Budget], object]) -> Field:
    def read(text: str) -> None:
        if budget := read_budget(text):
            space.hush()
            accept(budget)
        else:
            space.complain("A budget is tokens, as 50k, or dollars, as 2usd.")

    return Field("New budget, as 50k or 2usd", "", read)
