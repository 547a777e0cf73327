"""Routes for what agents did to a repository."""

from typing import Annotated

from fastapi import APIRouter, Body

from roost import shapes
from roost.daemon.api.common import TheFleet
from roost.daemon.api.failures import documented
from roost.errors import NotFound
from roost.panes import worktrees

router = APIRouter(prefix="/v1", tags=["work"])


@router.get("/worktrees")
async def list_worktrees(fleet: TheFleet) -> list[shapes.Worktree]:
    return await worktrees.listed(fleet)


@router.post("/worktrees/prune", responses=documented(NotFound))
async def prune_worktrees(
    fleet: TheFleet, branches: Annotated[list[str] | None, Body(embed=True)] = None
) -> list[shapes.Worktree]:
    """Remove the worktrees, or those of `branches`, that no pane uses and that hold no work."""
    return await worktrees.prune(fleet, branches or [])
