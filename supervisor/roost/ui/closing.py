"""Closing a pane or a tab. It asks first if that would cut anything short."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from roost.client import Client
from roost.errors import RoostError
from roost.text import excerpt
from roost.ui import attention
from roost.ui.dialogs import Confirm
from roost.ui.link import identity
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Pane

BUSY = ("working", "awaiting_input", "unknown")


def close(space: Workspace, whole_tab: bool = False) -> None:
    client, panes = space.link.client, [space.panes[pane] for pane in (space.tab if whole_tab else space.recent[-1:])]

    def remove() -> None:
        for pane in filter(None, (space.panes.get(each["id"]) for each in panes)):
            space.link.call(partial(client.acting(shown=identity(pane)).remove, pane["name"]))

    def decide(why: str | None) -> None:
        what = f"Close all {len(panes)} panes of this tab?" if panes[1:] else "Close it?"
        if why or panes[1:]:
            space.dialog, space.stale = Confirm(f"{why or ''} {what}".strip(), remove), True
        else:
            remove()

    space.hold()
    space.link.call(
        lambda: next(filter(None, (_at_stake(client, pane) for pane in panes)), None), decide, space.release
    )


def _at_stake(client: Client, shown: Pane) -> str | None:
    """The daemon is asked, as the sidebar may be a moment behind."""
    name = shown["name"]
    try:
        pane = client.pane(name)
        if pane["state"] in BUSY or pane["checking"] or pane["landing"]:
            return f"{name} is still {attention.mark(pane).word}."
        if pane["queued"]:
            return f"{name} has {pane['queued']} queued."
        programs = client.running(name)["programs"]
        return f"{name} is running {excerpt(programs[0], 30)}." if programs else None
    except RoostError:
        return f"It is not known what {name} is doing."
