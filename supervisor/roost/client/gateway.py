"""What the gateway saw."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.client.base import Base, at

if TYPE_CHECKING:
    from roost import shapes


class Gateway(Base):
    def calls(self, pane: str) -> list[shapes.Call]:
        """The model calls of a pane that uses the gateway, oldest first."""
        found: list[shapes.Call] = []
        while page := self._call("GET", at(pane, "calls"), after=found[-1]["id"] if found else 0):
            found += page
        return found
