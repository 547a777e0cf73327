"""The event log."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from http.client import HTTPException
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

    def follow(self, after: int | None = None, *, pane: str | None = None) -> Iterator[shapes.Event]:
        """Events without end, from `after` or else from this call, with no gap or repeat if the daemon restarts."""
        return self._follow(self._call("GET", "/v1/events/latest")["seq"] if after is None else after, pane)

    def _follow(self, after: int, pane: str | None) -> Iterator[shapes.Event]:
        while True:
            try:
                with self._transport.open("GET", "/v1/events/stream", after_seq=after, pane=pane) as stream:
                    for line in stream:
                        if line.startswith(b"data:") and line.endswith(b"\n"):
                            event = json.loads(line[5:])
                            after = event["seq"]
                            yield event
            except (OSError, HTTPException):
                pass
            time.sleep(0.1)
