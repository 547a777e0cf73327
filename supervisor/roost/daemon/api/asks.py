"""Routes for questions."""

from typing import Annotated

from fastapi import APIRouter, Body

from roost import shapes
from roost.daemon.api.common import ThePane
from roost.daemon.api.failures import documented
from roost.errors import Conflict, NotFound
from roost.panes import controls

router = APIRouter(prefix="/v1", tags=["panes"], responses=documented(NotFound))


@router.post("/panes/{pane}/answer", responses=documented(Conflict))
async def answer(
    pane: ThePane, approve: Annotated[bool, Body()], ask: Annotated[str | None, Body()] = None
) -> shapes.Pane:
    """Approve once, or deny. 409 if `ask` is not the id of the open question."""
    await controls.answer(pane, approve=approve, ask_id=ask)
    return pane.view()
