"""Answering questions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class Asks(Base):
    def approve(self, pane: str, ask: str | None = None) -> shapes.Pane:
        """Say yes, once. With the id of an `ask`, only if that is still the question."""
        return self._act(pane, "answer", {"approve": True, "ask": ask})

    def deny(self, pane: str, ask: str | None = None) -> shapes.Pane:
        return self._act(pane, "answer", {"approve": False, "ask": ask})
