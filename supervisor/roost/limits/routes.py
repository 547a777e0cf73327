"""Routes for accounts' limits, budgets, failed turns, handoffs and forks."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import Body

from roost import shapes
from roost.errors import Conflict, NotFound, Taken
from roost.limits import budgets, failures, rate_limits
from roost.limits.handoff import fork_pane, hand_off
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.records import views
from roost.records.rows import Prompt, Turn
from roost.routing.common import PromptId, TheFleet, ThePane
from roost.routing.refusals import documented
from roost.routing.router import Router
from roost.text import gist

router = Router(prefix="/v1", tags=["limits"])


@router.get("/limits")
async def list_limits(fleet: TheFleet) -> list[shapes.AccountLimit]:
    """Each account, and whether a rate limit or a spent quota holds it."""
    return rate_limits.listed(fleet.context, fleet.panes)


@router.post("/panes/{pane}/budget", responses=documented(NotFound))
async def set_budget(
    fleet: TheFleet,
    pane: ThePane,
    budget: Annotated[shapes.Budget | None, Body(embed=True)] = None,
    spent: Annotated[bool, Body(embed=True)] = False,
) -> shapes.Pane:
    """It covers the panes that come from this one. If this one shares another's budget, that is the one changed.

    With `spent`, the budget that holds the pane is changed, though it be its team's.
    """
    change = budgets.replace_spent if spent else budgets.set_for_pane
    sharers = change(fleet.db, pane.id, budgets.checked(budget))
    await asyncio.gather(*(fleet.panes[each].catch_up() for each in sharers))
    return pane.view()


@router.post("/teams/{team}/budget", responses=documented(NotFound))
async def set_team_budget(
    fleet: TheFleet, team: str, budget: Annotated[shapes.Budget | None, Body(embed=True)] = None
) -> list[shapes.Pane]:
    """One budget for the members and the panes that they spawn. Answers with those."""
    panes = [fleet.panes[each] for each in budgets.set_for_team(fleet.db, team, budgets.checked(budget))]
    await asyncio.gather(*(pane.catch_up() for pane in panes))
    return [pane.view() for pane in panes]


@router.get("/panes/{pane}/prompts/failed", responses=documented(NotFound))
async def list_failed(pane: ThePane) -> list[shapes.Prompt]:
    """The prompts whose turns failed, which can be retried."""
    return [_with_reason(pane, prompt) for prompt in pane.queue.failed()]


@router.post("/panes/{pane}/prompts/{prompt}/retry", responses=documented(NotFound, Conflict))
async def retry(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    """Queue a failed, uncertain, refused or cancelled prompt again."""
    return await messages.revise(pane, prompt, partial(failures.retry, pane))


@router.post("/panes/{pane}/release", responses=documented(NotFound))
async def release(pane: ThePane) -> shapes.Pane:
    """Let a queue go on that a failed turn or check has stopped."""
    failures.release(pane)
    await pane.catch_up()
    return pane.view()


@router.post("/panes/{pane}/handoff", status_code=201, responses=documented(NotFound, Conflict, Taken))
async def handoff(fleet: TheFleet, pane: ThePane, request: shapes.Handoff) -> shapes.Pane:
    """Go on with the conversation in a new pane of another vendor or account, in the same folder."""
    return (await hand_off(fleet, pane, request)).view()


@router.post("/panes/{pane}/fork", status_code=201, responses=documented(NotFound, Conflict, Taken))
async def fork(fleet: TheFleet, pane: ThePane, request: shapes.Fork) -> shapes.Pane:
    """Start a new pane with a copy of the conversation."""
    return (await fork_pane(fleet, pane, request)).view()


def _with_reason(pane: Pane, prompt: Prompt) -> shapes.Prompt:
    error = pane.db.get(Turn, prompt.turn or 0).error
    return {**views.prompt(pane.row, prompt), "why": gist(error) if error else None}
