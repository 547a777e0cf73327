"""The event log."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from roost.client.base import Base

if TYPE_CHECKING:
    from roost import shapes


class Events(Base):
    def events(self, after: int = 0, *, pane: str | None = None) -> Iterator[shapes.Event]:
        """The events so far."""
        while page := self._call("GET", "/v1/events", after_seq=after, pane=pane):
            yield from page
            after = page[-1]["seq"]

    def latest_event(self, before: float | None = None) -> int:
        """The `seq` of the latest event, or of the latest before a time."""
        return int(self._call("GET", "/v1/events/latest", before=before)["seq"])

    def follow(self, after: int | None = None, *, pane: str | None = None) -> Iterator[shapes.Event]:
        """Events without end, from `after` or else from this call, with no gap or repeat if the daemon restarts."""
        return self._follow(self.latest_event() if after is None else after, pane)

    def _follow(self, after: int, pane: str | None) -> Iterator[shapes.Event]:
        while True:
            try:
                with self._transport.open("GET", "/v1/events/stream", after_seq=after, pane=pane) as stream:
                    for line in stream:
                        if line.startswith(b"data:"):
                            event = json.loads(line[5:])
                            after = event["seq"]
                            yield event
            except OSError:
                pass
            time.sleep(0.1)
