"""Notices that a pane asks, has finished, has failed or is held. Its own machine decides on them."""

import time
from collections import deque

from typing_extensions import TypedDict

from roost import shapes
from roost.panes import notify
from roost.panes.context import Context
from roost.text import excerpt


class Notice(TypedDict):
    at: float
    pane: str
    kind: str
    text: str


class Notices:
    def __init__(self, context: Context, *listeners: notify.Listener) -> None:
        """The `listeners` are told of other machines' notices, as the user's own command is."""
        self._context, self._listeners = context, listeners
        self._own = deque[Notice](maxlen=200)

    def keep(self, pane: str, kind: str, text: str) -> None:
        """One of this machine's, for any other that is connected or soon will be."""
        self._own.append(Notice(at=time.time(), pane=pane, kind=kind, text=text))
        for listener in self._context.db.listeners:
            listener(None, "notice")

    def after(self, at: float) -> list[Notice]:
        """The latest of each pane."""
        return list({notice["pane"]: notice for notice in self._own if notice["at"] > at}.values())

    def give(self, notice: Notice, pane: shapes.Pane) -> None:
        """One from another machine, unless it was dealt with on its way."""
        kind, text, ask = notice["kind"], excerpt(notice["text"], 200), pane["ask"]
        stands = {"asks": ask, "held": pane["hold"], "finished": pane["unseen"], "failed": pane["unseen"]}
        if stands.get(kind) or (kind == "pr" and pane["pr"]) or (pane["task"] and pane["task"]["state"] == kind):
            ask_id = excerpt(ask["id"], 200) if ask else ""
            notify.announce(self._context, self._listeners, pane["name"], kind, text, ask_id)
