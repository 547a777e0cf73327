"""Routes for sessions and usage. They read every store that the daemon's environment or a pane's leads to.

The commands read the stores themselves, so most daemons never need the code that does.
"""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Query

from roost.daemon.api.elsewhere import TheOthers
from roost.errors import NotFound
from roost.history import merging
from roost.panes.context import log
from roost.panes.fleet import Fleet
from roost.report import gathering
from roost.routing.common import TheFleet
from roost.routing.refusals import documented
from roost.routing.router import Router
from roost.shapes import Grouping, Hit, PaneReport, StoredSession, Transcript, UsageRow

T = TypeVar("T")
router = Router(prefix="/v1", tags=["history"])
Since = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds since the epoch.")]
_scanning = asyncio.Lock()  # a first scan is long, and several would take all the threads that panes start with


@router.get("/sessions", responses=documented(NotFound))
async def list_sessions(fleet: TheFleet, vendor: str | None = None) -> list[StoredSession]:
    """The sessions that can be resumed, newest first.

    The stores are found by the daemon's environment, and not by the caller's.
    """
    from roost.history import reports

    return await _scan(reports.sessions, fleet, vendor)


@router.get("/search", responses=documented(NotFound))
async def search(
    fleet: TheFleet,
    others: TheOthers,
    q: Annotated[str, Query(description="The words.")],
    vendor: str | None = None,
    since: Since = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
) -> list[Hit]:
    """The sessions whose prompts and replies have all the words, best first."""
    from roost.history.search import search as find

    here, there = await others.gather(list[Hit], partial(_scan, find, fleet, q, vendor, since, limit))
    return merging.hits(limit, here, *there.values())


@router.get("/transcript", responses=documented(NotFound))
async def transcript(
    fleet: TheFleet,
    vendor: str,
    session: str,
    machine: Annotated[str | None, Query(description="The one that has it, if that is another.")] = None,
) -> Transcript:
    """A stored session's turns, whether or not a pane has it."""
    from roost.history.transcript import stored

    return await asyncio.to_thread(stored, fleet.context.paths, os.environ, vendor, session)


@router.get("/report")
async def report(
    fleet: TheFleet, others: TheOthers, since: Annotated[float | None, Query(ge=0, allow_inf_nan=False)] = None
) -> list[PaneReport]:
    """What each pane has done since then, by default in the last day. Those that need you come first."""
    here, there = await others.gather(list[PaneReport], partial(gathering.report, fleet, since))
    return merging.reports(here, *there.values())


@router.get("/usage")
async def usage(
    fleet: TheFleet,
    others: TheOthers,
    by: Grouping = "pane",
    since: Since = 0,
) -> list[UsageRow]:
    """Tokens and cost, with every call counted once.

    The stores are found by the daemon's environment, and not by the caller's.
    """
    from roost.history import reports

    here, there = await others.gather(list[UsageRow], partial(_scan, reports.usage, fleet, by, since))
    return merging.usage(by, here, merging.addressed(by, there))


async def _scan(read: Callable[..., T], fleet: Fleet, *args: object) -> T:
    async with _scanning:
        return await asyncio.to_thread(read, fleet.context.paths, os.environ, *args, warn=log.warning)
