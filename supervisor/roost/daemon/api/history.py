"""Routes for sessions and usage. They read every store that the daemon's environment or a pane's leads to."""

import asyncio
import os
from typing import Annotated

from fastapi import APIRouter, Query

from roost.daemon.api.common import TheFleet
from roost.daemon.api.failures import documented
from roost.errors import NotFound
from roost.history import reports
from roost.panes.context import log
from roost.shapes import Grouping, StoredSession, UsageRow

router = APIRouter(prefix="/v1", tags=["history"])
_scanning = asyncio.Lock()  # a first scan is long, and several would take all the threads that panes start with


@router.get("/sessions", responses=documented(NotFound))
async def list_sessions(fleet: TheFleet, vendor: str | None = None) -> list[StoredSession]:
    """The sessions that can be resumed, newest first."""
    async with _scanning:
        return await asyncio.to_thread(reports.sessions, fleet.context.paths, os.environ, vendor, warn=log.warning)


@router.get("/usage")
async def usage(
    fleet: TheFleet,
    by: Grouping = "pane",
    since: Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds since the epoch.")] = 0,
) -> list[UsageRow]:
    """Tokens and cost, with every call counted once."""
    async with _scanning:
        return await asyncio.to_thread(reports.usage, fleet.context.paths, os.environ, by, since, warn=log.warning)
