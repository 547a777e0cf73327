"""Routes for what the gateway saw."""

from typing import Annotated

from fastapi import Query

from roost import shapes
from roost.errors import Conflict, NotFound
from roost.panes.gateway import generation
from roost.records import gateway as records
from roost.routing.common import LARGEST, ThePane
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["gateway"])


@router.get("/panes/{pane}/calls", responses=documented(NotFound, Conflict))
async def list_calls(found: ThePane, after: Annotated[int, Query(ge=0, le=LARGEST)] = 0) -> list[shapes.Call]:
    """Up to 1000 of the pane's model calls, oldest first. For the next ones, give the last id as `after`."""
    if not found.row.gateway:
        raise Conflict(f"{found.row.name} does not use the gateway.", "`roost new --gateway` starts a pane that does.")
    generation.take_in(found)
    return await found.db.read_aside(records.page, found.id, after)
