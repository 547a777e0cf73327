"""What a route needs in order to cover the other machines too."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from fastapi import Depends, Request, Response

from roost import shapes
from roost.catalog import SHELL
from roost.errors import Invalid, NotFound, RoostError
from roost.machines.machine import Machine
from roost.panes.fleet import Fleet
from roost.panes.questions import guard
from roost.panes.queue import messages
from roost.routing.common import agent_of

T = TypeVar("T")


def in_scope(request: Request) -> Mapping[str, Machine]:
    """There are none for an agent, or for another machine's daemon."""
    here = agent_of(request) or request.headers.get("Roost-Scope") == "here"
    return {} if here else dict(request.app.state.roster.machines)


class Elsewhere:
    """The other machines, as far as a request covers them. Those that do not answer are named in a header."""

    def __init__(self, request: Request, response: Response) -> None:
        self.request, self._response, self.machines = request, response, in_scope(request)
        self.only = request.headers.get("Roost-Scope") == "elsewhere"
        self._unanswered: dict[str, str] = {}

    @property
    def headers(self) -> dict[str, str]:
        said = "&".join(f"{quote(name)}={quote(why, errors='replace')}" for name, why in self._unanswered.items())
        return {"Roost-Unanswered": said} if said else {}

    async def panes(self) -> list[shapes.Pane]:
        """From the copy that each machine's task keeps, so that a slow one delays nothing."""
        if self.machines:
            await asyncio.gather(*(machine.fresh() for machine in self.machines.values()))
        self._unanswered |= {name: each.absence for name, each in self.machines.items() if each.state != "connected"}
        return [pane for machine in self.machines.values() for pane in machine.views()]

    async def gather(
        self, shape: type[list[T]], own: Callable[[], Awaitable[list[T]]]
    ) -> tuple[list[T], dict[str, list[T]]]:
        """This machine's answer to a GET, and that of each other one by its name."""
        answers, url = {}, self.request.url

        async def ask(machine: Machine) -> None:
            try:
                await machine.head_start()
                answers[machine.name] = await machine.call(shape, "GET", f"{url.path}?{url.query}")
            except NotFound:  # it has no such team or vendor
                pass
            except RoostError as error:
                self._unanswered[machine.name] = (
                    machine.absence if machine.state != "connected" else f"{machine.name} did not answer. {error}"
                )

        asking = asyncio.gather(*map(ask, self.machines.values()))
        try:
            here = [] if self.only else await own()
        except NotFound:
            await asking
            if not answers:
                raise
            here = []
        await asking
        self._response.headers.update(self.headers)
        return here, {name: answers[name] for name in self.machines if name in answers}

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
        body.pop("policy", None)
        body = {name: value for name, value in body.items() if value is not None}  # an older roost refuses new names
        if rules := guard.to_send(self.request.app.state.fleet.context.config(), request):
            body["policy"] = rules
        try:
            reply = await machine.connection.requests.send("POST", "/v1/panes", body, self.request.headers)
            pane = await machine.read(shapes.Pane, reply, request.get("name"))
        except Invalid as error:
            fix = f"Run `roost machines upgrade {name}`."
            if "sandbox: Extra" in error.message:
                raise Invalid(f"roost on {name} is too old to have a sandbox.", fix) from None
            if "policy: Extra" in error.message:
                raise Invalid(f"roost on {name} is too old to take your `deny` and `protect` rules.", fix) from None
            raise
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
        try:
            sent = await messages.send(fleet, messages.members(fleet, team, sender), message)
        except NotFound:
            if not remote:
                raise
        return sent + await asyncio.gather(*(machine.outbox.send(pane, message) for machine, pane in remote))


async def _elsewhere(request: Request, response: Response) -> Elsewhere:
    return Elsewhere(request, response)


TheOthers = Annotated[Elsewhere, Depends(_elsewhere)]
