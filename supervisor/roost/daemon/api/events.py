"""Routes for events. A reader has only its cursor, so a stalled one holds nothing and slows nobody."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Query, Response
from fastapi.responses import StreamingResponse

from roost import shapes
from roost.panes.fleet import Fleet
from roost.records import events
from roost.routing.common import LARGEST, TheFleet
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["events"])
After = Annotated[int, Query(ge=0, le=LARGEST)]
KEEP_ALIVE = 15  # seconds


@router.get("/events", response_model=list[shapes.Event])
async def list_events(
    fleet: TheFleet,
    after_seq: After = 0,
    pane: str | None = None,
    limit: Annotated[int, Query(ge=1, le=events.PAGE)] = events.PAGE,
) -> Response:
    """One page. Ask again after its last `seq` until a page is empty.

    A page has up to 1,000 events, or `limit`. `pane` keeps those of the pane that had that name at the time.
    """
    lines = (line for _, line in events.page(fleet.db, after_seq, pane, limit))
    return Response(f"[{', '.join(lines)}]", media_type="application/json")


@router.get("/events/latest")
async def latest_event(
    fleet: TheFleet, before: Annotated[float | None, Query(allow_inf_nan=False)] = None
) -> dict[str, int]:
    """With `before`, the latest ahead of that time."""
    return {"seq": events.latest(fleet.db) if before is None else await fleet.db.read_aside(events.before, before)}


@router.get("/events/stream", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
async def stream_events(
    fleet: TheFleet,
    after_seq: After = 0,
    pane: str | None = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST)] = None,
) -> StreamingResponse:
    """Replay, then live. `Last-Event-ID` beats `after_seq`, since a browser reconnects to its first URL.

    They are server-sent events whose id is `seq`. A `Last-Event-ID` that is no whole number gives 400. After 15
    seconds of quiet, the stream sends a comment line.
    """
    stream = _stream(fleet, after_seq if last_event_id is None else last_event_id, pane)
    return StreamingResponse(stream, media_type="text/event-stream", headers={"Cache-Control": "no-store"})


async def _stream(fleet: Fleet, after: int, pane: str | None) -> AsyncIterator[str]:
    while True:
        news = fleet.news
        if page := events.page(fleet.db, after, pane):
            after = page[-1][0]
            yield "".join(f"id: {seq}\ndata: {line}\n\n" for seq, line in page)
            await asyncio.sleep(0)
            continue
        try:
            async with asyncio.timeout(KEEP_ALIVE):
                await news.wait()
        except TimeoutError:
            yield ": still here\n\n"
