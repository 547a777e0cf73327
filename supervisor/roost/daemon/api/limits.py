"""Routes for accounts' limits, teams' budgets, and queues that a failure has halted."""

import asyncio
from typing import Annotated

from fastapi import Body

from roost import shapes
from roost.daemon.api.common import TheFleet, ThePane
from roost.daemon.api.failures import documented
from roost.daemon.api.routing import Router
from roost.errors import NotFound
from roost.panes.pane import Pane
from roost.panes.queue import budget as budgets
from roost.panes.queue import limits, retries
from roost.panes.starting import creation
from roost.records import limits as waiting
from roost.records import views
from roost.records.rows import Prompt, Turn

router = Router(prefix="/v1", tags=["limits"])


@router.get("/limits")
async def list_limits(fleet: TheFleet) -> list[shapes.AccountLimit]:
    """Each account, and whether a rate limit or a spent quota holds it."""
    return limits.listed(fleet.context, fleet.panes)


@router.post("/teams/{team}/budget", responses=documented(NotFound))
async def set_team_budget(
    fleet: TheFleet, team: str, budget: Annotated[shapes.Budget | None, Body(embed=True)] = None
) -> list[shapes.Pane]:
    """One budget for the members and the panes that they spawn. Answers with those."""
    panes = [fleet.panes[each] for each in budgets.set_for_team(fleet.db, team, creation.checked_budget(budget))]
    await asyncio.gather(*(pane.catch_up() for pane in panes))
    return [pane.view() for pane in panes]


@router.get("/panes/{pane}/prompts/failed", responses=documented(NotFound))
async def list_failed(pane: ThePane) -> list[shapes.Prompt]:
    """The prompts whose turns failed, which can be retried."""
    return [_with_reason(pane, prompt) for prompt in waiting.failed(pane.db, pane.id)]


@router.post("/panes/{pane}/release", responses=documented(NotFound))
async def release(pane: ThePane) -> shapes.Pane:
    """Let a queue go on that a failure has halted."""
    retries.release(pane)
    await pane.catch_up()
    return pane.view()


def _with_reason(pane: Pane, prompt: Prompt) -> shapes.Prompt:
    error = pane.db.get(Turn, prompt.turn or 0).error
    return {**views.prompt(pane.row, prompt), "why": error["said"] if error else None}
