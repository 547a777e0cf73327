"""A pane's screen and cursor, for a client that is not a terminal."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing, suppress

from roost import marker, shapes
from roost.host.client import HostClient, HostGone
from roost.host.protocol import Message
from roost.panes.controls import screen
from roost.panes.pane import Pane
from roost.terminal import rows
from roost.terminal.keys import Modes

FRAME = 0.1  # seconds between the screens that a follower gets


async def follow(pane: Pane) -> AsyncIterator[shapes.Screen]:
    """The styled screen, and again at each change, until the program ends. The pane keeps its size."""
    name, shown, stirred = pane.row.name, None, asyncio.Event()
    cell, modes = None, Modes()

    def hear(news: list[Message]) -> None:
        nonlocal cell, modes
        for message in news:
            cell = message.get("cursor", cell)
            if "modes" in message:
                modes = Modes(*message["modes"][: len(Modes._fields)])
        stirred.set()

    if host := pane.launch and HostClient.connect(pane.context.paths.launch(pane.launch.token)):
        host.listen(hear)
        with closing(host), suppress(HostGone):
            host.view_passively()
            while host.running:
                stirred.clear()
                text = marker.hidden(await host.screen(ansi=True))
                cursor = in_characters(text, cell[0], cell[1]) if cell and modes.cursor else None
                if (now := shapes.Screen(pane=name, text=text, cursor=cursor)) != shown:
                    yield (shown := now)
                await asyncio.sleep(FRAME)
                await stirred.wait()
    if (last := shapes.Screen(pane=name, text=await screen(pane, ansi=True, history=0), cursor=None)) != shown:
        yield last


def in_characters(text: str, column: int, row: int) -> list[int]:
    """A cell of a screen, as the number of characters before it and its row. A client need not know their widths."""
    line = "".join(text.split("\n")[row : row + 1])
    cells = rows.measure(rows.to_text(line))
    return [len(rows.to_text("".join(cells[:column]))) + max(0, column - len(cells)), row]
