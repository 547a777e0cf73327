"""Prompts and their turns."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack, cast

from roost.client.base import Base, at, segment

if TYPE_CHECKING:
    from roost import shapes


class Prompts(Base):
    def send(self, pane: str, text: str, **options: Unpack[shapes.SendOptions]) -> shapes.Prompt:
        """Queue a prompt. It is typed once the agent is ready."""
        return cast("shapes.Prompt", self._send(at(pane, "prompts"), text, options))

    def send_team(self, team: str, text: str, **options: Unpack[shapes.SendOptions]) -> list[shapes.Prompt]:
        return cast("list[shapes.Prompt]", self._send(f"/v1/teams/{segment(team)}/prompts", text, options))

    def turn_of(self, prompt: int, *, timeout: float | None = None, waiter: str | None = None) -> shapes.Turn | None:
        """Wait for the end of a prompt's own turn; None for a slash command, which has none.

        Raises `Conflict` if the prompt is cancelled, refused or uncertain, or its pane exits first. An agent gives its
        launch as `waiter`, so that two which wait on each other get that error too.
        """
        return cast("shapes.Turn | None", self._wait(f"/v1/prompts/{prompt}/turn", timeout, waiter=waiter))

    def turns(self, pane: str) -> list[shapes.Turn]:
        return list(self.each_turn(pane))

    def each_turn(self, pane: str, after: int = 0, *, steps: int | None = None) -> Iterator[shapes.Turn]:
        """The turns that follow an id, fetched a page at a time. With `steps`, each has only so many, its latest."""
        while page := self._call("GET", at(pane, "turns"), after=after, limit=1000, steps=steps):
            yield from page
            after = page[-1]["id"]

    def queue(self, pane: str) -> list[shapes.Prompt]:
        """The prompts that the CLI has not yet confirmed."""
        return cast("list[shapes.Prompt]", self._call("GET", at(pane, "prompts")))

    def cancel(self, pane: str, prompt: int) -> shapes.Prompt:
        return cast("shapes.Prompt", self._call("POST", at(pane, f"prompts/{prompt}/cancel")))

    def retry(self, pane: str, prompt: int) -> shapes.Prompt:
        return cast("shapes.Prompt", self._call("POST", at(pane, f"prompts/{prompt}/retry")))

    def _send(self, path: str, text: str, options: shapes.SendOptions) -> Any:
        key = options.get("key") or self._transport.headers.get("Idempotency-Key")
        message = {**options, "text": text, "key": key or os.urandom(16).hex()}
        return self._call("POST", path, message, repeat=True)
