"""Routes for questions."""

from fastapi import APIRouter

from roost import shapes
from roost.daemon.api.common import ThePane
from roost.daemon.api.failures import documented
from roost.errors import Conflict, NotFound
from roost.panes import answers

router = APIRouter(prefix="/v1", tags=["panes"], responses=documented(NotFound))


@router.post("/panes/{pane}/answer", responses=documented(Conflict))
async def answer(pane: ThePane, answer: shapes.Answer) -> shapes.Pane:
    """Approve, deny or choose. 409 if `ask` is not the id of the open question, or it `takes` no such answer."""
    await answers.give(pane, answer)
    return pane.view()
