"""What a daemon tells another machine's, without end: its own events and notices, and each pane that has changed."""

import asyncio
import json
import time
from collections.abc import AsyncIterator

from typing_extensions import TypedDict

from roost import shapes
from roost.machines.notices import Notice, Notices
from roost.panes.fleet import Fleet
from roost.records import events
from roost.records.rows import Prompt

BEAT = 4  # seconds between the empty lines that show a quiet link to be alive
PACE = 0.03  # seconds for which news is gathered
PAGE = 200


class News(TypedDict):
    seq: int  # the cursor after these events
    events: list[shapes.Event]
    keys: dict[int, str]  # of the prompts that the events name
    panes: list[shapes.Pane]
    ids: list[int]  # of all the panes
    notices: list[Notice]
    noticed: float  # the cursor after those


async def lines(fleet: Fleet, notices: Notices, after: int | None, noticed: float | None) -> AsyncIterator[str]:
    """From now on, or from a cursor. One that lies ahead is from a database that has since been replaced."""
    latest, told = events.latest(fleet.db), dict[int, shapes.Pane]()
    after = latest if after is None else after if after <= latest else 0
    noticed = noticed or time.time()
    while True:
        stirred, page = fleet.news, events.page(fleet.db, after, limit=PAGE)
        after = page[-1][0] if page else after
        own = [event for _, line in page if _is_own(event := json.loads(line))]
        named = {number for event in own if isinstance(number := event["data"].get("prompt"), int)}
        keys = {number: prompt.message for number in named if (prompt := fleet.db.find(Prompt, number))}
        views = {pane.id: pane.view() for pane in fleet.panes.values()}
        changed, told = [view for each, view in views.items() if told.get(each) != view], views
        fresh = notices.after(noticed)
        noticed = max([noticed, *(notice["at"] for notice in fresh)])
        news = News(seq=after, events=own, keys=keys, panes=changed, ids=list(views), notices=fresh, noticed=noticed)
        yield json.dumps(news) + "\n"
        await asyncio.sleep(PACE if len(page) < PAGE else 0)
        while len(page) < PAGE and not stirred.is_set():
            try:
                async with asyncio.timeout(BEAT):
                    await stirred.wait()
            except TimeoutError:
                yield "\n"


def _is_own(event: shapes.Event) -> bool:
    """Not what this daemon has from its own machines, which may include the listener."""
    return ":" not in (event["pane"] or "") and not event["kind"].startswith(("machine.", "layout."))
