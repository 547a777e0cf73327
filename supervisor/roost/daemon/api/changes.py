"""The route by which a workspace keeps up. It asks after each event, and is told only what differs."""

import os
from collections.abc import Iterable

from fastapi import Request

from roost import shapes
from roost.daemon.api.elsewhere import TheOthers
from roost.records import layout as layouts
from roost.routing.common import Ascii, TheFleet
from roost.routing.router import Router

router = Router(prefix="/v1", include_in_schema=False)


class Versions:
    """Numbers each change that it sees in a pane. A cursor that another daemon gave stands for knowing nothing."""

    def __init__(self) -> None:
        self._daemon, self._latest = os.urandom(4).hex(), 0
        self._seen: dict[int, tuple[shapes.Pane, int]] = {}

    def since(self, cursor: str, panes: Iterable[shapes.Pane]) -> tuple[list[shapes.Pane], str]:
        before, self._seen, self._latest = self._seen, {}, self._latest + 1
        for pane in panes:
            was, version = before.get(pane["id"], (None, 0))
            self._seen[pane["id"]] = pane, version if was is pane or was == pane else self._latest
        daemon, _, number = cursor.partition(".")
        known = int(number[:18]) if daemon == self._daemon and number.isdecimal() else 0
        return [pane for pane, version in self._seen.values() if version > known], f"{self._daemon}.{self._latest}"


@router.get("/changes")
async def changes(request: Request, fleet: TheFleet, others: TheOthers, cursor: str = "", revision: int = -1) -> Ascii:
    remote = await others.panes()
    panes, layout = [pane.view() for pane in fleet.panes.values()] + remote, layouts.load(fleet.db)
    changed, cursor = request.app.state.versions.since(cursor, panes)
    newer = None if layout["revision"] == revision else layout
    return Ascii({"cursor": cursor, "ids": [pane["id"] for pane in panes], "panes": changed, "layout": newer})
