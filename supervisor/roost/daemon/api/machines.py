"""Routes for machines, and what other routes need in order to cover them all."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from roost import shapes
from roost.catalog.registry import SHELL
from roost.daemon.api.common import LARGEST, TheFleet
from roost.daemon.api.failures import documented
from roost.errors import Conflict, NotFound, RoostError, Taken
from roost.machines import feed, screens
from roost.machines.machine import Machine
from roost.machines.roster import Roster
from roost.panes import messages
from roost.panes.fleet import Fleet

T = TypeVar("T")
FRESH_LIMIT = 0.5  # seconds that a list of panes waits for news that is known to be on its way

router = APIRouter(prefix="/v1", tags=["machines"], responses=documented(NotFound))


async def _roster(request: Request) -> Roster:
    roster: Roster = request.app.state.roster
    return roster


TheRoster = Annotated[Roster, Depends(_roster)]


class Elsewhere:
    """The other machines, as far as a request covers them. Those that do not answer are named in a header."""

    def __init__(self, request: Request) -> None:
        scope = request.headers.get("Roost-Scope")
        self.request, self.only = request, scope == "elsewhere"
        self.machines: Mapping[str, Machine] = {} if scope == "here" else dict(request.app.state.roster.machines)
        self._unanswered: dict[str, str] = {}

    @property
    def headers(self) -> dict[str, str]:
        said = "&".join(f"{quote(name)}={quote(why, errors='replace')}" for name, why in self._unanswered.items())
        return {"Roost-Unanswered": said} if said else {}

    async def panes(self) -> list[shapes.Pane]:
        """From the copy that each machine's task keeps, so that a slow one delays nothing."""
        if behind := [machine.refresh() for machine in self.machines.values() if machine.ahead]:
            await asyncio.wait(behind, timeout=FRESH_LIMIT)
        await asyncio.gather(*(each.head_start() for each in self.machines.values() if each.state == "connecting"))
        self._unanswered |= {name: each.absence for name, each in self.machines.items() if each.state != "connected"}
        return [pane for machine in self.machines.values() for pane in machine.views()]

    async def gather(self, shape: type[T], response: Response) -> dict[str, T]:
        """Each machine's own answer to this GET."""
        answers, url = {}, self.request.url

        async def ask(machine: Machine) -> None:
            try:
                await machine.head_start()
                answers[machine.name] = await machine.call(shape, "GET", f"{url.path}?{url.query}")
            except RoostError as error:
                self._unanswered[machine.name] = machine.absence if machine.state != "connected" else str(error)

        await asyncio.gather(*map(ask, self.machines.values()))
        response.headers.update(self.headers)
        return {name: answers[name] for name in self.machines if name in answers}

    async def create(self, request: shapes.NewPane) -> shapes.Pane:
        name = request.get("machine") or ""
        machine = self.machines.get(name)
        if machine is None or request.get("parent") is not None:
            raise NotFound(f"No machine is named {name[:80]!a}.", "See `roost machines`.")
        await machine.settled()
        login = await machine.connection.login()
        home = login.get("env", {}).get("HOME", "/")
        cwd = os.path.normpath(os.path.join(home, f"{request.get('cwd') or '~'}/".removeprefix("~/")))
        body: dict[str, Any] = {**request, **login, "cwd": cwd, "owner": None}
        del body["machine"]
        pane = await machine.call(shapes.Pane, "POST", "/v1/panes", body, pane=request.get("name"))
        await machine.catch_up()
        return pane

    async def send_team(self, fleet: Fleet, team: str, message: shapes.Message) -> list[shapes.Prompt]:
        """To its members here, and then on the other machines. An agent's message stays on its own."""

        def hears(pane: shapes.Pane) -> bool:
            is_agents_command = pane["vendor"] == SHELL and pane["parent"]
            return pane["team"] == team and pane["state"] != "exited" and not is_agents_command

        sender, sent = message.get("sender"), []
        await self.panes()
        machines = self.machines.values() if sender is None else ()
        remote = [(machine, pane) for machine in machines for pane in machine.panes.values() if hears(pane)]
        message = {**message, "key": message.get("key") or os.urandom(16).hex()}
        with suppress(*[NotFound] * bool(remote)):
            sent = await messages.send(fleet, messages.members(fleet, team, sender), message)
        return sent + await asyncio.gather(*(machine.outbox.send(pane, message) for machine, pane in remote))


async def _elsewhere(request: Request) -> Elsewhere:
    return Elsewhere(request)


TheOthers = Annotated[Elsewhere, Depends(_elsewhere)]


@router.get("/machines")
async def list_machines(roster: TheRoster) -> list[shapes.Machine]:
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
    return await far.call(list[shapes.Vendor], "GET", f"/v1/vendors?path={quote(path, errors='replace')}")


@router.get("/machines/{machine}/launches/{name}", include_in_schema=False)
async def provide_launch(roster: TheRoster, machine: str, name: str) -> str:
    """For the workspace: the folder, on this machine, in which to find that pane's host."""
    far = roster.named(machine)
    return str(await screens.provide(far, await far.named(name)))


@router.get("/feed", include_in_schema=False)
async def follow_feed(
    fleet: TheFleet, after_seq: Annotated[int | None, Query(ge=0, le=LARGEST)] = None
) -> StreamingResponse:
    return StreamingResponse(feed.lines(fleet, after_seq), media_type="application/x-ndjson")
