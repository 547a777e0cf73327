"""The MCP server, by which an agent in a pane drives other panes. It has nothing that presses a key."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Annotated, Any, ParamSpec, TypeVar

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

import roost
from roost import shapes
from roost.client import Client
from roost.errors import RoostError, TimedOut
from roost.system.processes import token_in
from roost.text import cut

P = ParamSpec("P")
T = TypeVar("T")

INSTRUCTIONS = (
    "roost runs coding agents side by side, each in a pane, and you are in one. Start or message another agent, then "
    "call wait_for_turn with the prompt id to get its reply. Only a person can answer what an agent asks to approve."
)
WAIT = 45  # seconds; some CLIs give up on a tool after a minute
SLICE = 1  # seconds within which a cancelled call stops waiting
LONGEST_PATCH = 60_000  # characters
PANE_FIELDS = (
    "name",
    "vendor",
    "state",
    "doing",
    "cwd",
    "team",
    "parent",
    "branch",
    "ask",
    "queued",
    "hold",
    "error",
    "exit_code",
)


def build_server(client: Client, launch: str | None) -> MCPServer[None]:
    """`launch` is the caller's `ROOST_LAUNCH`."""
    server: MCPServer[None] = MCPServer(
        "roost", version=roost.__version__, instructions=INSTRUCTIONS, log_level="WARNING"
    )
    tools = Tools(client, launch)
    reading = (
        tools.list_panes,
        tools.wait_for_turn,
        tools.read_reply,
        tools.read_screen,
        tools.read_diff,
        tools.read_calls,
    )
    for tool in (tools.start_pane, tools.send, tools.propose_task, *reading):
        server.add_tool(tool, annotations=ToolAnnotations(read_only_hint=tool in reading), structured_output=False)
    return server


class Tools:
    """The docstrings are what the model reads."""

    def __init__(self, client: Client, launch: str | None) -> None:
        self._client, self._launch = client, launch
        self._listed = launch and token_in(launch)  # the daemon checks the rest, at each request

    async def list_panes(self) -> str:
        """List the panes, with their states. Yours has "you": true."""
        await self._admit()
        panes = await _call(self._client.panes)
        for own in [pane for pane in panes if pane["launch"] == self._listed and pane["sandbox"]]:
            panes = [pane for pane in panes if pane["sandbox"] and pane["project"] == own["project"]]
        return _json([_brief(pane) | ({"you": True} if pane["launch"] == self._listed else {}) for pane in panes])

    async def start_pane(
        self,
        vendor: Annotated[str, Field(description='The name of an agent CLI, as in list_panes, or "shell".')],
        prompt: Annotated[str | None, Field(description="The first message to an agent.")] = None,
        name: str | None = None,
        command: Annotated[list[str] | None, Field(description='For "shell": a program and its arguments.')] = None,
    ) -> str:
        """Start another agent in a new pane, with your folder, team and budget.

        Where the user allows it, "shell" runs a long command instead, whose output you read with read_screen.
        """
        await self._admit()
        pane = await _call(self._client.create, vendor, name=name, args=command or [], parent=self._launch)
        if prompt is None:
            return _json(_brief(pane))
        try:
            sent = await _call(self._client.send, pane["name"], prompt, sender=self._launch)
        except ToolError:
            await _call(self._client.remove, pane["name"])
            raise
        return _json(_brief(pane) | {"prompt_id": sent["id"]})

    async def send(self, pane: Annotated[str, Field(description='A pane, or "@TEAM".')], text: str) -> str:
        """Queue a message, signed with your pane's name, for another agent. Gives a prompt_id for each recipient."""
        await self._admit()
        if pane.startswith("@"):
            sent = await _call(self._client.send_team, pane[1:], text, sender=self._launch)
        else:
            sent = [await _call(self._client.send, pane, text, sender=self._launch)]
        return _json([{"prompt_id": each["id"], "pane": each["pane"], "state": each["state"]} for each in sent])

    async def propose_task(self, text: Annotated[str, Field(description="A title, and then all the detail.")]) -> str:
        """Propose a task for this project's backlog, such as work that you noticed. It waits for the user."""
        await self._admit()
        return _json({"task": (await _call(self._client.propose_task, text))["name"]})

    async def wait_for_turn(
        self, prompt_id: int, timeout: Annotated[float, Field(ge=0, le=3600, description="Seconds.")] = WAIT
    ) -> str:
        """Wait until an agent has finished with a prompt, and get its reply. If the outcome is null, call again."""
        await self._admit()
        deadline = time.monotonic() + timeout
        while True:
            left = min(SLICE, max(0, deadline - time.monotonic()))
            try:
                return _told(await _call(self._client.turn_of, prompt_id, timeout=left, waiter=self._launch))
            except TimedOut as error:
                if time.monotonic() >= deadline:
                    return _json({"outcome": None, "note": str(error)})

    async def read_reply(self, pane: str) -> str:
        """Read the latest finished turn of an agent, without waiting."""
        await self._admit()
        ended = [turn for turn in await _call(list, self._client.each_turn(pane, steps=0)) if turn["outcome"]]
        return _told(ended[-1] if ended else None)

    async def read_screen(self, pane: str, history: Annotated[int, Field(ge=0, le=2000)] = 0) -> str:
        """Read a pane's screen as text, with `history` lines of scrollback above it."""
        await self._admit()
        return (await _call(self._client.screen, pane, history=history))["text"]

    async def read_diff(self, pane: str) -> str:
        """Read all that an agent has changed in its repository, as a patch, with the result of the project's check."""
        await self._admit()
        found, check = await _call(self._client.diff, pane), (await _call(self._client.pane, pane))["check"]
        patch = cut(found["patch"], LONGEST_PATCH).encode(errors="replace").decode()
        return json.dumps({"files": found["files"], "check": check, "doubt": found["doubt"], "patch": patch})

    async def read_calls(self, pane: str) -> str:
        """Read the status, tokens and timing of the last 50 model calls of a pane that uses the gateway."""
        await self._admit()
        return _json((await _call(self._client.calls, pane))[-50:])

    async def _admit(self) -> None:
        panes = await _call(self._client.panes) if self._launch else []
        if not any(pane["launch"] == self._listed and pane["state"] != "exited" for pane in panes):
            raise ToolError("The caller is not a running pane. Start the agent with `roost new VENDOR --mcp`.")


async def _call(method: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
    try:
        return await asyncio.to_thread(method, *args, **options)
    except TimedOut:
        raise
    except RoostError as error:
        raise ToolError(str(error)) from None  # the SDK hides the message of any other kind


def _brief(pane: shapes.Pane) -> dict[str, Any]:
    return {name: value for name, value in pane.items() if name in PANE_FIELDS and value is not None}


def _told(turn: shapes.Turn | None) -> str:
    if turn is None:
        raise ToolError("There is no finished turn to read. read_screen shows the pane.")
    return _json({"pane": turn["pane"], "outcome": turn["outcome"], "reply": turn["reply"], "error": turn["error"]})


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
