"""Routes for prompts and turns."""

from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response

from roost import shapes
from roost.daemon.api import agents, forwarding
from roost.daemon.api.elsewhere import TheOthers
from roost.errors import Conflict, NotFound, TimedOut, TooLarge
from roost.panes import waiting
from roost.panes.queue import messages
from roost.records import turns, views
from roost.records.machines import RemotePrompt
from roost.routing.common import (
    LARGEST,
    Ascii,
    PromptId,
    TheAgent,
    TheFleet,
    ThePane,
    Timeout,
    agent_of,
    in_pages,
    while_connected,
)
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["prompts"], responses=documented(NotFound))


async def _message(
    agent: TheAgent, fleet: TheFleet, message: shapes.Message, idempotency_key: Annotated[str | None, Header()] = None
) -> shapes.Message:
    return {**agents.message(fleet, agent, message), "key": message.get("key") or idempotency_key}


TheMessage = Annotated[shapes.Message, Depends(_message)]


@router.post("/panes/{pane}/prompts", status_code=202, responses=documented(Conflict, TooLarge))
async def send(fleet: TheFleet, pane: ThePane, message: TheMessage) -> shapes.Prompt:
    """Queue a prompt. With `queue` false, 409 unless the pane takes it now."""
    return (await messages.send(fleet, [pane], message))[0]


@router.post("/teams/{team}/prompts", status_code=202, responses=documented(Conflict, TooLarge))
async def send_team(fleet: TheFleet, others: TheOthers, team: str, message: TheMessage) -> list[shapes.Prompt]:
    """One message, with a delivery for each running member."""
    return await others.send_team(fleet, team, message)


@router.get("/panes/{pane}/prompts")
async def list_queue(pane: ThePane) -> list[shapes.Prompt]:
    """The prompts that the CLI has not yet confirmed."""
    return [views.prompt(pane.row, prompt) for prompt in pane.queue.unconfirmed()]


@router.post("/panes/{pane}/prompts/{prompt}/cancel", responses=documented(Conflict))
async def cancel(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    """Withdraw a prompt that the agent has not taken."""
    return await messages.revise(pane, prompt, pane.queue.cancel)


@router.get("/prompts/{prompt}/turn", responses=documented(TimedOut, Conflict))
async def wait_for_turn(
    request: Request,
    fleet: TheFleet,
    others: TheOthers,
    prompt: PromptId,
    timeout: Timeout = None,
    waiter: str | None = None,
) -> shapes.Turn | None:
    """Answers once the prompt's own turn has ended; with null for a slash command. 408 at the timeout."""
    waiter = agents.speaker(fleet, agent_of(request), waiter)
    if waiter is None and (remote := fleet.db.find(RemotePrompt, prompt)):
        return await while_connected(request, forwarding.turn_of(others, remote, timeout))
    return await while_connected(request, waiting.for_turn(fleet, prompt, timeout, waiter))


@router.get("/panes/{pane}/turns", response_model=list[shapes.Turn])
async def list_turns(
    pane: ThePane,
    after: Annotated[int, Query(ge=0, le=LARGEST, description="The id of a turn.")] = 0,
    limit: Annotated[int | None, Query(ge=1, le=1000)] = None,
    before: Annotated[int | None, Query(ge=0, le=LARGEST, description="Instead: the page that ends before it.")] = None,
    steps: Annotated[int | None, Query(ge=0, le=LARGEST, description="Only so many of each turn's latest.")] = None,
) -> Response:
    """All of them; or with `limit` one page, which long turns make shorter. Ask again until a page is empty.

    `after` and `before` take a turn's id. `steps` keeps only that many of each turn's latest steps. A running turn
    has a null outcome.
    """
    row, db = pane.row, pane.db
    if before is not None:
        found = turns.page_before(db, pane.id, before, limit or 1000, steps)
        return Ascii([views.turn(db, row, turn, steps) for turn in found])
    if limit:
        return Ascii([views.turn(db, row, turn, steps) for turn in turns.page(db, pane.id, after, limit, steps)])
    return in_pages([views.turn(db, row, turn, steps) for turn in page] for page in turns.pages(db, pane.id, after))
