"""Answering questions, and the policy that answers some of them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

from roost.client.base import Base, at, segment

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

    def allowed(self, pane: str) -> list[shapes.Allowed]:
        """What has been approved with `always`."""
        return cast("list[shapes.Allowed]", self._call("GET", at(pane, "allowed")))

    def revoke_allowed(self, pane: str, approval: str) -> list[shapes.Allowed]:
        """Have one of those asked about again, by its id. Returns those that are left."""
        return cast("list[shapes.Allowed]", self._call("POST", at(pane, f"allowed/{segment(approval)}/revoke")))

    def test_policy(self, command: str, *, cwd: str | None = None, pane: str | None = None) -> shapes.Ruling:
        """What the policy says of a command: that of a `pane`, or that of a new pane in `cwd`."""
        asked = {"command": command, "cwd": os.path.abspath(cwd or "."), "pane": pane}
        return cast("shapes.Ruling", self._call("POST", "/v1/policy/test", asked))

    def audit(self, pane: str | None = None, since: float = 0) -> list[shapes.Decision]:
        """The decisions on tool calls, oldest first. A pane's outlast it."""
        return cast("list[shapes.Decision]", self._call("GET", "/v1/audit", pane=pane, since=since))
