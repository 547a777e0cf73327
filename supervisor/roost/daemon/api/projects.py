"""Routes for a project's file, and for races."""

from typing import Annotated

from fastapi import Body

from roost import shapes
from roost.daemon.api.elsewhere import TheOthers
from roost.errors import Conflict, NotFound
from roost.panes.starting import creation
from roost.projects import races, saved_panes
from roost.routing.common import TheFleet
from roost.routing.refusals import documented
from roost.routing.router import Router

router = Router(prefix="/v1", tags=["work"], responses=documented(NotFound, Conflict))
Folder = Annotated[str, Body(embed=True, description="Any folder of the project.")]


@router.post("/project/trust")
async def trust(
    fleet: TheFleet, folder: Folder, revoke: Annotated[bool, Body()] = False, sandbox: Annotated[bool, Body()] = True
) -> shapes.Trust:
    """Let the commands of a project's `.roost.toml` run, for as long as the file stays as it is."""
    return await saved_panes.trust(fleet, folder, revoke=revoke, sandbox=sandbox)


@router.post("/project/up")
async def up(
    fleet: TheFleet, folder: Folder, dry_run: Annotated[bool, Body()] = False, caller: shapes.Caller | None = None
) -> list[shapes.Started]:
    """Start or resume each pane of the project's file that is not running."""
    return await saved_panes.up(fleet, folder, creation.caller_of(caller), dry_run=dry_run)


@router.post("/project/save")
async def save(fleet: TheFleet, folder: Folder) -> shapes.Saved:
    """Write the project's panes, and their layout, to its file."""
    return await saved_panes.save(fleet, folder)


@router.post("/races", status_code=201)
async def race(
    fleet: TheFleet,
    vendors: Annotated[list[str], Body(min_length=1, max_length=50, description="Each is VENDOR or VENDOR:MODEL.")],
    prompt: Annotated[str, Body()],
    folder: Folder,
    team: Annotated[str | None, Body()] = None,
    base: Annotated[str | None, Body()] = None,
    budget: shapes.Budget | None = None,
    sandbox: Annotated[bool | None, Body()] = None,
    on_ask: Annotated[shapes.OnAsk, Body()] = "wait",
    caller: shapes.Caller | None = None,
) -> list[shapes.Pane]:
    """Give one prompt to several new agents, each in a worktree. All of them start, or none does."""
    given = creation.caller_of(caller)
    shared = shapes.NewPane(vendor="", cwd=folder, base=base, budget=budget, env=dict(given.env), umask=given.umask)
    shared["sandbox"], shared["on_ask"] = sandbox, on_ask
    return await races.start(fleet, vendors, prompt, team, shared)


@router.get("/teams/{team}/comparison")
async def compare(fleet: TheFleet, others: TheOthers, team: str) -> list[shapes.Standing]:
    """Each member's changes, check, cost and time."""
    here, there = await others.gather(list[shapes.Standing], lambda: races.compare(fleet, team))
    return [*here, *(standing for standings in there.values() for standing in standings)]
