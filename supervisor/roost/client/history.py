"""Sessions and usage, and carrying a conversation over to a new pane."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class History(Base):
    def sessions(self, vendor: str | None = None) -> list[shapes.StoredSession]:
        """The sessions that can be resumed, newest first."""
        return cast("list[shapes.StoredSession]", self._call("GET", "/v1/sessions", vendor=vendor))

    def search(self, words: str, *, vendor: str | None = None, since: float = 0, limit: int = 20) -> list[shapes.Hit]:
        """The sessions whose prompts and replies have all the words, best first."""
        found = self._call("GET", "/v1/search", q=words, vendor=vendor, since=since, limit=limit)
        return cast("list[shapes.Hit]", found)

    def transcript(self, vendor: str, session: str, *, machine: str | None = None) -> shapes.Transcript:
        """A stored session's turns, whether or not a pane has it."""
        found = self._call("GET", "/v1/transcript", vendor=vendor, session=session, machine=machine)
        return cast("shapes.Transcript", found)

    def report(self, since: float | None = None) -> list[shapes.PaneReport]:
        """What each pane has done since then, by default in the last day. Those that need you come first."""
        return cast("list[shapes.PaneReport]", self._call("GET", "/v1/report", since=since))

    def handoff(self, pane: str, vendor: str, *, account: str | None = None, name: str | None = None) -> shapes.Pane:
        """Go on with a pane's conversation in a new pane of another vendor or account. Returns the new pane."""
        return self._act(pane, "handoff", {**self._caller(), "vendor": vendor, "account": account, "name": name})

    def fork(self, pane: str, *, name: str | None = None, worktree: str | None = None) -> shapes.Pane:
        """Start a new pane with a copy of a pane's conversation. Returns the new pane."""
        return self._act(pane, "fork", {**self._caller(), "name": name, "worktree": worktree})

    def usage(self, by: shapes.Grouping = "pane", since: float = 0) -> list[shapes.UsageRow]:
        return cast("list[shapes.UsageRow]", self._call("GET", "/v1/usage", by=by, since=since))
