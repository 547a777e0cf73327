"""Routes for questions and the policy."""

import asyncio
from typing import Annotated
from urllib.parse import unquote

from fastapi import Body, Request, Response

from roost import shapes
from roost.checkouts.worktrees.further import folders_beside
from roost.errors import Conflict, NotFound
from roost.panes.questions import allowed, answers, guard
from roost.records import audit
from roost.routing.common import Since, TheFleet, ThePane, in_pages
from roost.routing.refusals import documented
from roost.routing.router import Router
from roost.text import excerpt

router = Router(prefix="/v1", responses=documented(NotFound))


@router.post("/panes/{pane}/answer", tags=["panes"], responses=documented(Conflict))
async def answer(request: Request, pane: ThePane, answer: shapes.Answer) -> shapes.Pane:
    """Approve, deny or choose. 409 if `ask` is not the id of the open question, or it `takes` no such answer."""
    await answers.give(pane, answer, device=excerpt(unquote(request.headers.get("Roost-Device", "")), 80) or None)
    return pane.view()


@router.get("/panes/{pane}/allowed", tags=["policy"])
async def list_allowed(pane: ThePane) -> list[shapes.Allowed]:
    """What has been approved with `always`."""
    return allowed.listed(pane)


@router.post("/panes/{pane}/allowed/{approval}/revoke", tags=["policy"], responses=documented(Conflict))
async def revoke_allowed(pane: ThePane, approval: str) -> list[shapes.Allowed]:
    """Have it asked about again. Answers with those that are left."""
    await allowed.revoke(pane, approval)
    return allowed.listed(pane)


@router.post("/policy/test", tags=["policy"])
async def test_policy(
    fleet: TheFleet,
    command: Annotated[str, Body()],
    cwd: Annotated[str | None, Body(pattern=r"^/[^\x00]*$", max_length=4096)] = None,
    pane: Annotated[str | None, Body()] = None,
) -> shapes.Ruling:
    """What the policy says of a command: that of `pane`, or else that of a new pane in `cwd`. Nothing is run."""
    owner = fleet.named(pane) if pane else None
    row, launch = (owner.row, owner.launch) if owner else (None, None)
    beside = folders_beside(fleet.db, row.cwd if row else cwd or "/")
    return await asyncio.to_thread(guard.test, fleet.context.paths, command, cwd, row, launch, beside)


@router.get("/audit", response_model=list[shapes.Decision], tags=["policy"])
async def list_decisions(
    fleet: TheFleet,
    pane: str | None = None,
    since: Since = 0,
) -> Response:
    """The decisions on tool calls, oldest first. A pane's outlast it."""
    audit.collect(fleet.db, fleet.context.paths.state)
    found = await fleet.db.read_aside(audit.ids, pane, since)
    if pane and not found and not await fleet.db.read_aside(audit.ids, pane, 0):
        fleet.named(pane)  # a misspelt name is an error
    return in_pages(audit.pages(fleet.db, found))
