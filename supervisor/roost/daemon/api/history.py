"""Routes for sessions and usage. They read every store that the daemon's environment or a pane's leads to."""

import asyncio
import os
from typing import Annotated

from fastapi import APIRouter, Query

from roost.daemon.api.common import TheFleet, ThePane
from roost.daemon.api.failures import documented
from roost.errors import Conflict, NotFound, Taken
from roost.history import reports
from roost.history.search import search as find
from roost.panes import handoff as handing
from roost.panes import report as reporting
from roost.panes.context import log
from roost.shapes import Fork, Grouping, Handoff, Hit, Pane, PaneReport, StoredSession, UsageRow

router = APIRouter(prefix="/v1", tags=["history"])
Since = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds since the epoch.")]
_scanning = asyncio.Lock()  # a first scan is long, and several would take all the threads that panes start with


@router.get("/sessions", responses=documented(NotFound))
async def list_sessions(fleet: TheFleet, vendor: str | None = None) -> list[StoredSession]:
    """The sessions that can be resumed, newest first."""
    async with _scanning:
        return await asyncio.to_thread(reports.sessions, fleet.context.paths, os.environ, vendor, warn=log.warning)


@router.get("/search", responses=documented(NotFound))
async def search(
    fleet: TheFleet,
    q: Annotated[str, Query(description="The words.")],
    vendor: str | None = None,
    since: Since = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
) -> list[Hit]:
    """The sessions whose prompts and replies have all the words, best first."""
    async with _scanning:
        return await asyncio.to_thread(find, fleet.context.paths, os.environ, q, vendor, since, limit, warn=log.warning)


@router.get("/report")
async def report(
    fleet: TheFleet, since: Annotated[float | None, Query(ge=0, allow_inf_nan=False)] = None
) -> list[PaneReport]:
    """What each pane has done since then, by default in the last day. Those that need you come first."""
    return await reporting.report(fleet.context, since)


@router.post("/panes/{pane}/handoff", status_code=201, responses=documented(NotFound, Conflict, Taken))
async def handoff(fleet: TheFleet, pane: ThePane, request: Handoff) -> Pane:
    """Go on with the conversation in a new pane of another vendor or account, in the same folder."""
    return (await handing.hand_off(fleet, pane, request)).view()


@router.post("/panes/{pane}/fork", status_code=201, responses=documented(NotFound, Conflict, Taken))
async def fork(fleet: TheFleet, pane: ThePane, request: Fork) -> Pane:
    """Start a new pane with a copy of the conversation."""
    return (await handing.fork(fleet, pane, request)).view()


@router.get("/usage")
async def usage(
    fleet: TheFleet,
    by: Grouping = "pane",
    since: Since = 0,
) -> list[UsageRow]:
    """Tokens and cost, with every call counted once."""
    async with _scanning:
        return await asyncio.to_thread(reports.usage, fleet.context.paths, os.environ, by, since, warn=log.warning)
