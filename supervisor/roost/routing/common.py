"""What the routes have in common. They are all `async`, as the database belongs to the loop's thread."""

import asyncio
import json
from collections.abc import AsyncIterator, Coroutine, Iterable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Path, Query, Request
from fastapi.responses import JSONResponse, StreamingResponse

from roost.errors import TimedOut
from roost.panes.agents import CallingAgent
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane

T = TypeVar("T")
LARGEST = 2**63 - 1  # of SQLite's integers
to_json = json.JSONEncoder(separators=(",", ":")).encode


class Ascii(JSONResponse):
    """An argument that is not UTF-8 holds lone surrogates, which only an escape can carry."""

    def render(self, content: object) -> bytes:
        return to_json(content).encode()


def in_pages(pages: Iterable[Sequence[object]]) -> StreamingResponse:
    """One JSON list, of which only a page is held at a time. Other work goes on between two."""

    async def pieces() -> AsyncIterator[str]:
        yield "["
        for number, page in enumerate(filter(None, pages)):
            yield ("," if number else "") + to_json(page)[1:-1]
            await asyncio.sleep(0)
        yield "]"

    return StreamingResponse(pieces(), media_type="application/json")


def agent_of(request: Request) -> CallingAgent | None:
    """Each listener says who is calling. None is the user."""
    agent: CallingAgent | None = request.scope["agent"]
    return agent


async def _agent(request: Request) -> CallingAgent | None:
    return agent_of(request)


TheAgent = Annotated[CallingAgent | None, Depends(_agent)]


async def _fleet(request: Request) -> Fleet:
    fleet: Fleet = request.app.state.fleet
    return fleet


TheFleet = Annotated[Fleet, Depends(_fleet)]


async def _pane(fleet: TheFleet, pane: str) -> Pane:
    return fleet.named(pane)


ThePane = Annotated[Pane, Depends(_pane)]
PromptId = Annotated[int, Path(ge=0, le=LARGEST)]
Since = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds since the epoch.")]
Timeout = Annotated[float | None, Query(ge=0, le=86400 * 365, description="Seconds; without it, no limit.")]


async def while_connected(request: Request, wait: Coroutine[Any, Any, T]) -> T:
    """uvicorn lets a route run on after its client has gone, and a wait may have no end."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                return await wait
            finally:
                watcher.cancel()
    except TimeoutError:
        raise TimedOut("The client has gone.") from None
