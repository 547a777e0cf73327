"""Routes for prompts and turns."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request

from roost import shapes
from roost.daemon.api.common import PromptId, TheFleet, ThePane, Timeout, while_connected
from roost.daemon.api.failures import documented
from roost.errors import Conflict, NotFound, TimedOut, TooLarge
from roost.panes import messages, waiting
from roost.records import views
from roost.records.rows import Turn

router = APIRouter(prefix="/v1", tags=["prompts"], responses=documented(NotFound))


async def _message(message: shapes.Message, idempotency_key: Annotated[str | None, Header()] = None) -> shapes.Message:
    return {**message, "key": message.get("key") or idempotency_key}


TheMessage = Annotated[shapes.Message, Depends(_message)]


@router.post("/panes/{pane}/prompts", status_code=202, responses=documented(Conflict, TooLarge))
async def send(fleet: TheFleet, pane: ThePane, message: TheMessage) -> shapes.Prompt:
    """Queue a prompt. With `queue` false, 409 unless the pane takes it now."""
    return (await messages.send(fleet, [pane], message))[0]


@router.post("/teams/{team}/prompts", status_code=202, responses=documented(Conflict, TooLarge))
async def send_team(fleet: TheFleet, team: str, message: TheMessage) -> list[shapes.Prompt]:
    """One message, with a delivery for each running member."""
    return await messages.send(fleet, messages.members(fleet, team, message.get("sender")), message)


@router.get("/panes/{pane}/prompts")
async def list_queue(pane: ThePane) -> list[shapes.Prompt]:
    """The prompts that the CLI has not yet confirmed."""
    return [views.prompt(pane.row, prompt) for prompt in pane.queue.unconfirmed()]


@router.post("/panes/{pane}/prompts/{prompt}/cancel", responses=documented(Conflict))
async def cancel(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    pane.queue.cancel(prompt)
    return await _after_step(pane, prompt)


@router.post("/panes/{pane}/prompts/{prompt}/retry", responses=documented(Conflict))
async def retry(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    pane.queue.retry(prompt)
    return await _after_step(pane, prompt)


@router.get("/prompts/{prompt}/turn", responses=documented(TimedOut, Conflict))
async def wait_for_turn(
    request: Request, fleet: TheFleet, prompt: PromptId, timeout: Timeout = None, waiter: str | None = None
) -> shapes.Turn | None:
    """Answers once the prompt's own turn has ended; with null for a slash command. 408 at the timeout."""
    return await while_connected(request, waiting.for_turn(fleet, prompt, timeout, waiter))


@router.get("/panes/{pane}/turns")
async def list_turns(pane: ThePane) -> list[shapes.Turn]:
    row = pane.row
    return [views.turn(pane.db, row, turn) for turn in pane.db.select(Turn, "pane = ? ORDER BY id", pane.id)]


async def _after_step(pane: ThePane, prompt: int) -> shapes.Prompt:
    if pane.run:
        await pane.run.step()
    return views.prompt(pane.row, pane.queue.get(prompt))
