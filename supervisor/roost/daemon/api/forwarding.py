"""Requests for NAME:PANE. Any route that takes a pane is passed to that pane's machine, with no code of its own.

The routes at the end are the exceptions: they still answer while the machine is lost, or they name a prompt.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlencode

from fastapi import Depends, FastAPI, Header, Request, Response
from fastapi.responses import StreamingResponse

from roost import shapes
from roost.daemon.api.elsewhere import Elsewhere, in_scope
from roost.errors import Conflict, Forbidden, Invalid, NotFound, RoostError, TimedOut, Unavailable
from roost.machines import intake
from roost.machines.machine import Machine
from roost.machines.replies import Lost, Reply
from roost.records.machines import RemotePrompt
from roost.routing.common import Ascii, PromptId, while_connected
from roost.routing.router import Router
from roost.text import excerpt

T = TypeVar("T")
BY_MACHINE = ("/v1/tasks", "/v1/backlog", "/v1/transcript")  # their routes take `?machine=`
router = Router(prefix="/v1/panes/{machine}:{name}", include_in_schema=False)


class Answered(Exception):
    """How a dependency answers in its route's place."""

    def __init__(self, response: Response) -> None:
        self.response = response


def install(app: FastAPI) -> None:
    @app.exception_handler(Answered)
    async def answered(request: Request, error: Answered) -> Response:
        return error.response


async def forward(request: Request) -> None:
    """Every route calls this first. The copy of all machines' events is here, so those are not asked for."""
    if request.scope["route"].name == "set_team_budget" and (holder := _only_machine_of(request)):
        raise Answered(await _pass_on(request, holder, ""))
    if request.scope["path"].startswith(BY_MACHINE) and (name := request.query_params.get("machine")):
        if (far := in_scope(request).get(name)) is None:
            raise NotFound(f"No machine is named '{excerpt(name, 80)}'.", "See `roost machines`.")
        await request.body()
        raise Answered(await while_connected(request, _pass_on(request, far, "")))
    address = request.path_params.get("pane")
    if address is None and not request.scope["path"].startswith("/v1/events"):
        address = request.query_params.get("pane")
    if address and ":" in address:
        machine, _, name = address.partition(":")
        await request.body()  # or the watch for a hang-up would take it
        raise Answered(await while_connected(request, _pass_on(request, await _machine(request, machine, name), name)))


def _only_machine_of(request: Request) -> Machine | None:
    """That of a team's panes. A daemon counts only its own panes' spending, so they cannot share a budget."""
    team = request.path_params["team"]
    holders = [each for each in in_scope(request).values() if any(pane["team"] == team for pane in each.panes.values())]
    if len(holders) + any(pane.row.team == team for pane in request.app.state.fleet.panes.values()) > 1:
        raise Conflict("That team is on several machines, which cannot share a budget.", "Give each pane its own.")
    return holders[0] if holders else None


async def _machine(request: Request, machine: str, name: str) -> Machine:
    if found := in_scope(request).get(machine):
        return found
    raise NotFound(f"No pane is named '{excerpt(f'{machine}:{name}', 80)}'.", "See `roost ls`.")


async def _pass_on(request: Request, machine: Machine, name: str) -> Response:
    address, route = f"{machine.name}:{name}", request.scope["route"]
    path = quote(request.scope["path"].replace(f"/panes/{address}", f"/panes/{name}", 1))
    query = {key: request.query_params.getlist(key) for key in request.query_params if key != "machine"}
    if query.get("pane") == [address]:
        query["pane"] = [name]
    shape = route.response_model or Any

    async def ask(timeout: float | None = None) -> Response:
        if timeout is not None:
            query["timeout"] = [str(timeout)]
        body = await _body(request, machine)
        reply = await machine.connection.requests.send(
            request.method, f"{path}?{urlencode(query, True)}", body, request.headers
        )
        if route.name == "follow_screen" and reply.status == 200:
            return StreamingResponse(_screens(machine, reply), media_type="text/event-stream")
        return Ascii(await machine.read(shape, reply, name), reply.status)

    if request.method == "GET" and any(each.name == "timeout" for each in route.dependant.query_params):
        return await _through_losses(machine, _seconds(request.query_params.get("timeout")), ask)
    await machine.settled()
    connected = machine.state == "connected"
    try:
        return await ask()
    except Lost:
        if connected and request.method != "GET":
            raise Unavailable(f"{machine.name} was lost before it answered.", "See whether it took effect.") from None
        raise


async def _body(request: Request, machine: Machine) -> object:
    """The caller's environment stays here, and that machine's login environment takes its place."""
    try:
        body = json.loads(await request.body() or b"null")
    except (ValueError, RecursionError):
        raise Invalid("The body is not JSON.", "Send JSON, with `Content-Type: application/json`.") from None
    if isinstance(body, dict) and "env" in body:
        body |= await machine.connection.login()
    if isinstance(body, dict) and isinstance(body.get("name"), str):
        body["name"] = body["name"].removeprefix(f"{machine.name}:")
    return body


async def _screens(machine: Machine, reply: Reply) -> AsyncIterator[str]:
    with suppress(RoostError):
        async for line in reply.lines():
            if line.startswith(b"data:"):
                screen = intake.conform(shapes.Screen, intake.parse(line[5:]))
                yield f"data: {json.dumps(machine.addresses.rewrite(shapes.Screen, screen))}\n\n"


def _seconds(timeout: str | None) -> float | None:
    with suppress(ValueError):
        if timeout is None or float(timeout) >= 0:
            return None if timeout is None else float(timeout)
    raise Invalid("timeout: It is seconds, from 0 up.", "See /openapi.json.")


async def _through_losses(
    machine: Machine,
    timeout: float | None,
    ask: Callable[[float | None], Awaitable[T]],
    decided_here: Callable[[], object] = lambda: False,
) -> T:
    """A wait outlasts any number of lost connections. `ask` is given what is left of its timeout."""
    began = time.monotonic()

    def left() -> float | None:
        return None if timeout is None else max(0, began + timeout - time.monotonic())

    while True:
        if not await machine.until(lambda: machine.state == "connected" or machine.removed or decided_here(), left()):
            raise TimedOut(f"Timed out. {machine.absence}")
        if machine.removed:
            raise NotFound(f"The machine {machine.name} has been removed.")
        with suppress(Lost):
            return await ask(left())
        if left() == 0:
            raise TimedOut(f"Timed out. {machine.name} has not answered.")
        await asyncio.sleep(0.1)  # for the loss to be noticed, or a kept prompt to be handed over


async def turn_of(others: Elsewhere, prompt: RemotePrompt, timeout: float | None) -> shapes.Turn | None:
    machine = next((each for each in others.machines.values() if each.row.id == prompt.machine), None)
    if machine is None:
        raise NotFound(f"There is no prompt {prompt.id}.")

    current = partial(machine.outbox.get, prompt.id, prompt.pane)

    async def ask(left: float | None) -> shapes.Turn | None:
        now = current()
        if now.refusal:
            raise Conflict(f"Prompt {now.id} is cancelled. {now.refusal}")
        if now.number is None:
            raise Lost("It is still kept here.")
        query = "" if left is None else f"?timeout={left}"
        shape: Any = shapes.Turn | None
        turn: shapes.Turn | None = await machine.outbox.call(shape, now, "GET", f"/v1/prompts/{now.number}/turn{query}")
        return turn

    return await _through_losses(machine, timeout, ask, lambda: current().refusal)


TheMachine = Annotated[Machine, Depends(_machine)]


@router.get("")
async def show_remote_pane(far: TheMachine, name: str) -> shapes.Pane:
    await far.head_start()
    if far.state == "connected":
        with suppress(Lost):
            return await far.call(shapes.Pane, "GET", f"/v1/panes/{quote(name)}", pane=name)
    pane = await far.named(name)
    return next(view for view in far.views() if view["id"] == pane["id"])


@router.post("/prompts", status_code=202)
async def send_remote(
    far: TheMachine, name: str, message: shapes.Message, idempotency_key: Annotated[str | None, Header()] = None
) -> shapes.Prompt:
    if message.get("sender") is not None:
        raise Forbidden("An agent's messages stay on its own machine.")
    return await far.outbox.send(await far.named(name), {**message, "key": message.get("key") or idempotency_key})


@router.get("/prompts")
async def list_remote_queue(far: TheMachine, name: str) -> list[shapes.Prompt]:
    """While the machine is lost, only those that are kept here."""
    pane, there = await far.named(name), []
    with suppress(Lost):
        there = await far.call(list[shapes.Prompt], "GET", f"/v1/panes/{quote(name)}/prompts", pane=name)
    return there + far.outbox.kept(pane["id"])


@router.post("/prompts/{prompt}/{verb}")
async def revise_remote(far: TheMachine, name: str, prompt: PromptId, verb: str) -> shapes.Prompt:
    if verb not in ("cancel", "retry"):
        raise NotFound("Not Found.", "See /openapi.json.")
    found = far.outbox.get(prompt, (await far.named(name))["id"])
    if found.number is None:
        return far.outbox.cancel(found) if verb == "cancel" else far.outbox.retry(found)
    return await far.outbox.call(shapes.Prompt, found, "POST", f"/v1/panes/{quote(name)}/prompts/{found.number}/{verb}")
