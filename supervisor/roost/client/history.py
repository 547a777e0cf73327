"""Sessions and usage."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class History(Base):
    def sessions(self, vendor: str | None = None) -> list[shapes.StoredSession]:
        """The sessions that can be resumed, newest first."""
        return cast("list[shapes.StoredSession]", self._call("GET", "/v1/sessions", vendor=vendor))

    def usage(self, by: shapes.Grouping = "pane", since: float = 0) -> list[shapes.UsageRow]:
        return cast("list[shapes.UsageRow]", self._call("GET", "/v1/usage", by=by, since=since))
