"""The daemon, kept at arm's length: every call runs in a thread, so none can hold up a key."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from roost.client import Client
from roost.errors import Conflict, RoostError
from roost.ui import layout

if TYPE_CHECKING:
    from roost.shapes import Event, Layout, Pane

T = TypeVar("T")
BETWEEN_FETCHES = 0.05
BETWEEN_TRIES = 1.0


def identity(pane: Pane) -> str | None:
    """The part of its stamp that never changes. An action with it cannot reach a later pane of that name."""
    return pane["stamp"] and pane["stamp"].partition(".")[0]


class Overview(NamedTuple):
    panes: dict[int, Pane]
    tabs: layout.Tabs
    focus: Any  # where the last client to leave was


class Mirror:
    """The daemon's panes and layout. Only what has changed is fetched, as parsing it holds up the keys."""

    def __init__(self, client: Client) -> None:
        self._client, self._cursor = client, ""
        self._panes: dict[int, Pane] = {}
        self._saved: Layout = {"revision": -1, "document": {}}
        self._tabs: layout.Tabs = []

    def fetch(self, edits: list[layout.Edit] | None = None, focus: int | None = None) -> Overview:
        """The panes and the layout, after saving any changes on top of what other clients have saved."""
        while True:
            self._catch_up()
            tabs = self._tabs
            for edit in edits or ():
                tabs = layout.reconcile(edit(tabs), self._panes)
            snapshot = Overview(dict(self._panes), tabs, focus or self._saved["document"].get("focus"))
            with suppress(Conflict):
                if edits:
                    document = {"tabs": layout.dump(tabs), "focus": snapshot.focus}
                    self._client.save_layout({"revision": self._saved["revision"], "document": document})
                return snapshot

    def _catch_up(self) -> None:
        news = self._client._call("GET", "/v1/changes", cursor=self._cursor, revision=self._saved["revision"])
        known, same_ids = self._panes | {pane["id"]: pane for pane in news["panes"]}, news["ids"] == list(self._panes)
        self._panes = {each: known[each] for each in news["ids"]}
        self._cursor, self._saved = news["cursor"], news["layout"] or self._saved
        if news["layout"] or not same_ids:
            self._tabs = layout.reconcile(layout.parse(self._saved["document"].get("tabs")), self._panes)


class DaemonLink:
    """Callbacks run on the main thread, in `deliver`, once `fd` is readable."""

    def __init__(
        self,
        client: Client,
        update: Callable[[Overview], None],
        complain: Callable[[str], None],
        hear: Callable[[list[Event] | None], None] = lambda _: None,
    ) -> None:
        self.client = client
        self.fd, self._wake = os.pipe()
        self._update, self._complain, self._hear = update, complain, hear
        self._events: list[Event | None] = []  # as with the edits; None stands for a new connection
        self._inbox: deque[Callable[[], None]] = deque()
        self._edits: list[layout.Edit] = []  # the main thread appends; the fetching one removes what it has saved
        self._edited = 0
        self._focus: int | None = None
        self._stale, self._saved = threading.Event(), threading.Condition()
        self._unstarted = [self._keep_fresh, self._listen]

    def start(self) -> None:
        while self._unstarted:
            threading.Thread(target=self._unstarted.pop(), daemon=True).start()

    def deliver(self) -> None:
        os.read(self.fd, 4096)
        while self._inbox:
            self._inbox.popleft()()

    def call(
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        always: Callable[[], None] | None = None,
        refused: Callable[[str], object] | None = None,
    ) -> None:
        def run() -> None:
            try:
                result = work()
                if then:
                    self._post(partial(then, result))
            except RoostError as error:
                self._post(partial(refused or self._complain, str(error)))
            finally:
                if always:
                    self._post(always)
                self._stale.set()

        threading.Thread(target=run, daemon=True).start()

    def save(self, edit: layout.Edit, focus: int | None) -> None:
        self._focus = focus
        self._edited += 1
        self._edits.append(edit)
        self._stale.set()

    def finish(self, focus: int | None) -> None:
        """Leave the layout saved, unless the daemon is slow about it."""
        self.start()
        self.save(lambda tabs: tabs, focus)
        with self._saved:
            self._saved.wait_for(lambda: not self._edits, timeout=1)

    def _post(self, callback: Callable[[], Any]) -> None:
        self._inbox.append(callback)
        os.write(self._wake, b".")

    def _listen(self) -> None:
        while True:
            with suppress(RoostError):
                events = self.client.follow()
                for event in chain([None], events):
                    self._events.append(event)
                    self._stale.set()
            time.sleep(BETWEEN_TRIES)

    def _keep_fresh(self) -> None:
        done, mirror = 0, Mirror(self.client)
        while self._stale.wait():
            self._stale.clear()
            edits, events = self._edits[:], self._events[:]
            try:
                snapshot = mirror.fetch(edits, self._focus)
            except RoostError as error:  # the edits stay, for the next try
                self._post(partial(self._complain, str(error)))
                self._stale.set()
                time.sleep(BETWEEN_TRIES)
                continue
            done += len(edits)
            self._post(partial(self._offer, snapshot, done))
            if events:  # after the panes, which are then at least as new
                self._post(partial(self._hear, None if None in events else list(filter(None, events))))
                del self._events[: len(events)]
            with self._saved:
                del self._edits[: len(edits)]
                self._saved.notify()
            time.sleep(BETWEEN_FETCHES)

    def _offer(self, snapshot: Overview, edits_in_it: int) -> None:
        if edits_in_it == self._edited:  # or else it would undo what the user has just done, and a newer one is due
            self._update(snapshot)
