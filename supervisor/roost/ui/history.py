"""The keys that find an old conversation, or carry the focused one over to a new pane."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from roost.text import excerpt, moment
from roost.ui.dialogs import Choice, Field, Menu
from roost.ui.new_agent import startable
from roost.ui.theme import BOLD
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Hit, Pane


def find(space: Workspace) -> None:
    client = space.link.client

    def resume(hit: Hit) -> None:
        holder = next((pane for pane in space.panes.values() if pane["session"] == hit["session"]), None)
        if holder is None:
            return _open(
                space, partial(client.create, hit["vendor"], session=hit["session"], machine=hit.get("machine"))
            )
        if holder["state"] == "exited":
            space.link.call(partial(client.resume, holder["name"]))
        return space.go_to(holder["id"])

    def choices(words: str) -> list[Choice]:
        return [
            Choice(
                [(f"{hit['vendor']}  ", BOLD), (excerpt(hit["snippet"], 200), "")],
                [(f"  {excerpt(PurePath(hit['cwd'] or '').name, 16)}  {moment(hit['at'])[:10]}", space.theme.muted)],
                {"Enter": partial(resume, hit)},
            )
            for hit in client.search(words)
        ]

    def search(words: str) -> None:
        if words.strip():
            offer(space, f"Sessions with {excerpt(words, 40)}", "Enter resume", partial(choices, words), cols=120)

    space.dialog = Field("Find a session by its words", "", search)


def carry_over(space: Workspace) -> None:
    if (pane := space.pane) is None:
        return
    client, name = space.link.client, pane["name"]

    def in_worktree() -> None:
        space.dialog = Field("Branch", "", lambda branch: _open(space, partial(client.fork, name, worktree=branch)))

    def choices() -> list[Choice]:
        usable = (each["name"] for each in startable(client.vendors(pane["machine"])))
        named = [] if pane["machine"] else [each for each in client.limits() if each["account"]]
        targets = [*((vendor, None) for vendor in usable), *((each["vendor"], each["account"]) for each in named)]
        ways: dict[str, Callable[[], object]] = {
            "Fork it here": partial(_open, space, partial(client.fork, name)),
            "Fork it in a new worktree": in_worktree,
        }
        for vendor, account in targets:
            if (vendor, account) != (pane["vendor"], pane["account"]):
                hand_off = partial(client.handoff, name, vendor, account=account)
                ways[f"Hand it off to {vendor}{f':{account}' if account else ''}"] = partial(_open, space, hand_off)
        return [Choice([(excerpt(label, 60), "")], [], {"Enter": way}) for label, way in ways.items()]

    offer(space, f"The conversation of {name}", "Enter choose", choices)


def offer(space: Workspace, title: str, hint: str, choices: Callable[[], list[Choice]], cols: int = Menu.cols) -> None:
    """A menu that opens at once, and is filled when the daemon has answered."""
    space.dialog = menu = Menu(title, f"{hint} · Esc close", None)
    menu.cols = cols

    def fill(found: list[Choice]) -> None:
        menu.choices, space.stale = found or [Choice([("Nothing was found.", space.theme.muted)], [], {})], True

    def close_if_refused() -> None:
        if space.dialog is menu and menu.choices is None:
            space.dialog = None

    space.link.call(choices, fill, close_if_refused)


def _open(space: Workspace, start: Callable[[], Pane]) -> None:
    def show(pane: Pane) -> None:
        space.take_in(pane)
        space.go_to(pane["id"])

    space.hold()
    space.link.call(start, show, space.release)
