"""Routes for machines."""

import asyncio
import sys
from asyncio.subprocess import PIPE
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Depends, Query, Request
from fastapi.responses import StreamingResponse

from roost import shapes
from roost.errors import Conflict, Invalid, NotFound, RoostError, Taken
from roost.machines import feed, screens
from roost.machines.roster import Roster
from roost.routing.common import LARGEST, TheFleet, ThePane
from roost.routing.refusals import documented
from roost.routing.router import Router
from roost.text import inert

Flag = Literal["--raw", "--tools", "--json"]
router = Router(prefix="/v1", tags=["machines"], responses=documented(NotFound))


async def _roster(request: Request) -> Roster:
    roster: Roster = request.app.state.roster
    return roster


TheRoster = Annotated[Roster, Depends(_roster)]


@router.get("/machines")
async def list_machines(roster: TheRoster) -> list[shapes.Machine]:
    """Each machine, and whether it is connected."""
    await asyncio.gather(*(machine.head_start() for machine in roster.machines.values()))
    return [machine.view() for machine in roster.machines.values()]


@router.post("/machines", status_code=201, responses=documented(Taken))
async def add_machine(roster: TheRoster, request: shapes.NewMachine) -> shapes.Machine:
    """Answers once it is connected; if it cannot be, a new machine is not kept. ssh never asks anything here."""
    return (await roster.add(request)).view()


@router.delete("/machines/{machine}", responses=documented(Conflict))
async def remove_machine(roster: TheRoster, machine: str) -> shapes.Machine:
    """Forget a machine. Its panes go on running there."""
    return await roster.remove(machine)


@router.post("/machines/{machine}/upgrade")
async def upgrade_machine(roster: TheRoster, machine: str) -> shapes.Machine:
    """Put this version of roost there, and restart its daemon. Its panes go on running."""
    return (await roster.upgrade(machine)).view()


@router.get("/machines/{machine}/vendors")
async def list_machine_vendors(roster: TheRoster, machine: str) -> list[shapes.Vendor]:
    """Every vendor, as found on that machine's login PATH."""
    far = roster.named(machine)
    await far.settled()
    path = (await far.connection.login()).get("env", {}).get("PATH", "")
    found = await far.call(list[shapes.Vendor], "GET", f"/v1/vendors?path={quote(path, errors='replace')}")
    return [{**each, "name": inert(each["name"]), "path": each["path"] and inert(each["path"])} for each in found]


@router.get("/machines/{machine}/launches/{name}", include_in_schema=False)
async def provide_launch(roster: TheRoster, machine: str, name: str) -> str:
    """For the workspace: the folder, on this machine, in which to find that pane's host."""
    far = roster.named(machine)
    return str(await screens.provide(far, await far.named(name)))


@router.get("/feed", include_in_schema=False)
async def follow_feed(
    fleet: TheFleet,
    roster: TheRoster,
    after_seq: Annotated[int | None, Query(ge=0, le=LARGEST)] = None,
    noticed: float | None = None,
) -> StreamingResponse:
    return StreamingResponse(feed.lines(fleet, roster.notices, after_seq, noticed), media_type="application/x-ndjson")


@router.get("/panes/{pane}/export", include_in_schema=False)
async def export_pane(fleet: TheFleet, pane: ThePane, flag: Annotated[list[Flag] | None, Query()] = None) -> str:
    """For `roost export` on another machine. It is the same command that reads the stores here."""
    command = [sys.executable, "-P", "-m", "roost", "export", *(flag or ()), "--", pane.row.name]
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=PIPE)
    fleet.context.as_user.add(process.pid)
    try:
        printed, said = (each.decode(errors="surrogateescape") for each in await process.communicate())
    finally:
        fleet.context.as_user.discard(process.pid)
    if process.returncode:
        raise (Invalid if process.returncode == 2 else RoostError)(said.removeprefix("roost: ").strip())
    return printed
