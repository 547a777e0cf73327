"""What an agent may ask of the daemon: what the MCP tools do, and no more. A route not named here is refused."""

import os
import re
import time
from contextlib import suppress
from typing import Any, cast

from fastapi import FastAPI, Request, Response

from roost import shapes
from roost.daemon.api import failures
from roost.errors import Forbidden, Invalid, Unavailable
from roost.panes.agents import CallingAgent
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.records import audit, queue
from roost.records.rows import Prompt
from roost.routing.common import agent_of
from roost.text import excerpt

READS = {"health", "list_panes", "show_pane", "wait", "screen", "list_turns", "wait_for_turn", "diff", "list_calls"}
# Each of these narrows an agent's request further. `mark_seen` does nothing for one, and `roost diff` calls it.
ACTS = {"create_pane", "send", "send_team", "remove_pane", "mark_seen", "propose_task"}
CHOICES = {"vendor", "name", "args", "prompt", "parent", "sandbox"}  # of a new pane; it inherits the rest
UNUSED = {"env", "umask", "size"}  # which every client sends
RULE = "an agent is not the user"


def install(app: FastAPI) -> None:
    @app.exception_handler(Forbidden)
    async def forbidden(request: Request, error: Forbidden) -> Response:
        if agent := agent_of(request):
            with suppress(Unavailable):
                _audit(request, agent)
        return failures.response(error)


def check_route(request: Request) -> None:
    agent, route = agent_of(request), request.scope["route"].name
    if agent and agent.pane:
        _check_stays_inside(request.app.state.fleet, agent.pane, request.path_params)
    if agent is None or route in READS:
        return
    if agent.secret is None and route != "mark_seen":
        raise Forbidden(
            "A command that an agent started, or that runs on its work, may read from roost, but not act through it."
        )
    if route not in ACTS:
        raise Forbidden("Only the user may do this, and the caller is an agent.", "Ask the user to do it.")


def _check_stays_inside(fleet: Fleet, caller: int, named: dict[str, Any]) -> None:
    """Another pane could read, or do, what the caller's sandbox keeps from it."""
    if (own := fleet.panes.get(caller)) is None or not own.row.sandbox:
        return
    if not re.fullmatch(r"[0-9]{1,18}", number := named.get("prompt", "0")):
        raise Invalid("A prompt's id is a number.")
    prompt = fleet.db.find(Prompt, int(number))
    for other in fleet.panes.values():
        row = other.row
        meant = row.name == named.get("pane") or row.team == named.get("team", "") or (prompt and prompt.pane == row.id)
        if meant and not (row.sandbox and other.view()["project"] == own.view()["project"]):
            raise Forbidden("An agent in a sandbox may reach only the sandboxed panes of its own project.")


def speaker(fleet: Fleet, agent: CallingAgent | None, claimed: str | None) -> str | None:
    """The launch that a request speaks for. An agent's is its own; the user's programs may name any."""
    if agent is None:
        return claimed
    if claimed is not None and fleet.calling(claimed).id != agent.pane:
        raise Forbidden("A pane cannot speak for another.")
    return agent.secret


def new_pane(fleet: Fleet, agent: CallingAgent | None, request: shapes.NewPane) -> shapes.NewPane:
    if agent is None:
        return request
    parent = speaker(fleet, agent, request.get("parent"))
    row = fleet.calling(parent or "").row
    asked: dict[str, Any] = {name: value for name, value in request.items() if value and name not in UNUSED}
    if asked.get("on_ask") in ("wait", row.on_ask):
        del asked["on_ask"]
    if asked.get("cwd") in (row.cwd, os.path.realpath(row.cwd)):
        del asked["cwd"]
    if chosen := sorted(asked.keys() - CHOICES):
        raise Forbidden(f"An agent may not choose a new pane's {', '.join(chosen)}.", "It inherits those.")
    return cast("shapes.NewPane", {"vendor": "", **asked, "parent": parent})


def message(fleet: Fleet, agent: CallingAgent | None, given: shapes.Message) -> shapes.Message:
    if agent and given.get("attach"):
        raise Forbidden("Agents may not attach files.")
    return {**given, "sender": speaker(fleet, agent, given.get("sender"))}


def check_removal(agent: CallingAgent | None, pane: Pane) -> None:
    """`start_pane` takes its pane back if the first prompt is refused."""
    if agent and (pane.row.parent != agent.pane or queue.ever_sent(pane.db, pane.id) or pane.view()["usage"]["input"]):
        raise Forbidden("Only the user may remove a pane, and the caller is an agent.", "Ask the user to do it.")


def _audit(request: Request, agent: CallingAgent) -> None:
    db, key = request.app.state.fleet.db, os.urandom(8).hex()
    asked = excerpt(f"{request.method} {request.scope['path']}", 300)
    told = {"at": time.time(), "pane": "", "command": asked, "decision": "deny", "by": "policy", "rule": RULE}
    audit.add(db, agent.pane or 0, key, told)
    audit.announce(db, key)
