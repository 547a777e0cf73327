"""The menu for a queue that a failed or cut turn, or a failed check, has stopped."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from roost.text import excerpt
from roost.ui.dialogs import Choice
from roost.ui.history import offer
from roost.ui.workspace import Workspace

if TYPE_CHECKING:
    from roost.shapes import Pane


def go_on(space: Workspace, pane: Pane) -> None:
    client, name = space.link.client, pane["name"]

    def choices() -> list[Choice]:
        ways: list[tuple[str, Callable[[], object]]] = [
            (f"Try again: {excerpt(each['text'], 44)}", partial(client.retry, name, each["id"]))
            for each in reversed(client.failed(name))
        ]
        ways.append(("Go on with the queue", partial(client.release, name)))
        return [Choice([(label, "")], [], {"Enter": partial(space.link.call, way)}) for label, way in ways]

    offer(space, f"The queue of {name} is held", "Enter choose", choices)
