"""Accounts' limits, teams' budgets, and queues that a failure has halted."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base, at, segment

if TYPE_CHECKING:
    from roost import shapes


class Limits(Base):
    def limits(self) -> list[shapes.AccountLimit]:
        return cast("list[shapes.AccountLimit]", self._call("GET", "/v1/limits"))

    def set_team_budget(self, team: str, budget: shapes.Budget | None) -> list[shapes.Pane]:
        """Returns the panes that share it."""
        return cast("list[shapes.Pane]", self._call("POST", f"/v1/teams/{segment(team)}/budget", {"budget": budget}))

    def failed(self, pane: str) -> list[shapes.Prompt]:
        """The prompts whose turns failed, which `retry` takes."""
        return cast("list[shapes.Prompt]", self._call("GET", at(pane, "prompts/failed")))

    def release(self, pane: str) -> shapes.Pane:
        """Let a queue go on that a failure has halted."""
        return self._act(pane, "release")
