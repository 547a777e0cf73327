"""Answering questions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class Asks(Base):
    def approve(self, pane: str, ask: str | None = None, *, always: bool = False) -> shapes.Pane:
        """Say yes. With the id of an `ask`, only if that is still the question.

        `always` also allows the same command in this pane from now on.
        """
        return self._act(pane, "answer", {"approve": True, "ask": ask, "always": always})

    def deny(self, pane: str, ask: str | None = None, *, reason: str | None = None) -> shapes.Pane:
        """Say no. The model is told the `reason`."""
        return self._act(pane, "answer", {"approve": False, "ask": ask, "reason": reason})

    def answer(self, pane: str, *choices: str | int, text: str | None = None, ask: str | None = None) -> shapes.Pane:
        """Choose options by number or label, or give `text` of your own."""
        return self._act(pane, "answer", {"choices": list(choices), "text": text, "ask": ask})
