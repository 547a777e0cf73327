"""Routes for prompts and turns."""

from fastapi import APIRouter

from roost import shapes
from roost.daemon import messages, waiting
from roost.daemon.api.common import PromptId, TheFleet, ThePane, Timeout
from roost.records import views
from roost.records.rows import Turn

router = APIRouter(prefix="/v1")


@router.post("/panes/{pane}/prompts", status_code=202)
async def send(fleet: TheFleet, pane: ThePane, message: shapes.Message) -> shapes.Prompt:
    """Queue a prompt. With `queue` false, 409 unless the pane takes it now."""
    return (await messages.send(fleet, [pane], message))[0]


@router.post("/teams/{team}/prompts", status_code=202)
async def send_team(fleet: TheFleet, team: str, message: shapes.Message) -> list[shapes.Prompt]:
    return await messages.send(fleet, messages.members(fleet, team, message.get("sender")), message)


@router.get("/panes/{pane}/prompts")
async def list_queue(pane: ThePane) -> list[shapes.Prompt]:
    """The prompts that the CLI has not yet confirmed."""
    return [views.prompt(pane.row, prompt) for prompt in pane.queue.unconfirmed()]


@router.post("/panes/{pane}/prompts/{prompt}/cancel")
async def cancel(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    pane.queue.cancel(prompt)
    return await _after_step(pane, prompt)


@router.post("/panes/{pane}/prompts/{prompt}/retry")
async def retry(pane: ThePane, prompt: PromptId) -> shapes.Prompt:
    pane.queue.retry(prompt)
    return await _after_step(pane, prompt)


@router.get("/prompts/{prompt}/turn")
async def wait_for_turn(
    fleet: TheFleet, prompt: PromptId, timeout: Timeout = None, waiter: str | None = None
) -> shapes.Turn | None:
    """Answers once the prompt's own turn has ended; with null for a slash command. 408 at the timeout."""
    return await waiting.for_turn(fleet, prompt, timeout, waiter)


@router.get("/panes/{pane}/turns")
async def list_turns(pane: ThePane) -> list[shapes.Turn]:
    row = pane.row
    return [views.turn(pane.db, row, turn) for turn in pane.db.select(Turn, "pane = ? ORDER BY id", pane.id)]


async def _after_step(pane: ThePane, prompt: int) -> shapes.Prompt:
    if pane.run:
        await pane.run.step()
    return views.prompt(pane.row, pane.queue.get(prompt))
