"""One session as a person meets it: prompts, what the agent does with them, and its requests for permission."""

import asyncio
import json
import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from acp.client.connection import ClientSideConnection
from pydantic import ValidationError

import acp
from acp import schema
from roost.acp import calls
from roost.acp.console import BOLD, COMPOSER, DIM, RED, YELLOW, Console
from roost.acp.journal import Journal
from roost.text import excerpt

ANSWERS = {"allow_once": "y", "reject_once": "n", "allow_always": "always", "reject_always": "never"}


class Chat:
    """The library calls `session_update` and `request_permission`. Files and terminals are left to the agent."""

    def __init__(self, console: Console, journal: Journal, hook: str | None = None) -> None:
        self.console, self.journal, self.hook = console, journal, hook
        self.model: str | None = None
        self._reply: list[str] = []  # the text since the last tool call
        self._message: str | None = None  # the id of the message that it belongs to
        self._tools: dict[str, dict[str, Any]] = {}  # this turn's, as far as the agent has described them
        self._running = False
        self._cancelled = asyncio.Event()
        self._asking = asyncio.Lock()
        self._asked = 0
        console.on_interrupt = self._cancelled.set

    async def converse(self, connection: ClientSideConnection, session: str) -> None:
        """Returns when the person quits."""
        state = "idle"
        while (text := await self.console.read(COMPOSER, state)) is not None and text.strip() != "/exit":
            if text.strip():
                state = await self._turn(connection, session, text)

    async def _turn(self, connection: ClientSideConnection, session: str, text: str) -> str:
        """Returns the state that it leaves."""
        self.console.say(f"\n› {text}\n", BOLD)
        self.journal.add("prompt", id=str(uuid.uuid4()), text=text)
        self._reply, self._tools, self._running = [], {}, True
        self._cancelled.clear()
        cancelling = asyncio.create_task(self._cancel_when_told(connection, session))
        try:
            response = await connection.prompt(
                session_id=session, prompt=[schema.TextContentBlock(type="text", text=text)]
            )
            stop, said = str(response.stop_reason), None
            usage = response.usage and response.usage.model_dump(by_alias=True, exclude_none=True)
        except (acp.RequestError, ValidationError) as error:
            stop, said, usage = "cancelled" if self._cancelled.is_set() else "error", words_of(error), None
        finally:
            cancelling.cancel()
        self._running = False
        self._cancelled.set()
        async with self._asking:  # a question that the agent left open has been withdrawn
            self.journal.add("end", stop=stop, reply="".join(self._reply), said=said, model=self.model, usage=usage)
        self.console.say("" if stop == "end_turn" else f"[{said or stop}]\n", RED)
        return "done" if stop == "end_turn" else "idle" if stop == "cancelled" else "error"

    async def _cancel_when_told(self, connection: ClientSideConnection, session: str) -> None:
        await self._cancelled.wait()
        with suppress(ConnectionError):
            await connection.cancel(session_id=session)

    def note_options(self, options: Iterable[object] | None) -> None:
        if option := model_option(options):
            self.model = option.current_value

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text), message_id=message):
                if message and self._message not in (None, message):
                    self._reply.clear()
                    self.console.end_line()
                self._message = message or self._message
                self._reply.append(text)
                self.console.stream(text)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self.console.stream(text, DIM)
            case schema.UserMessageChunk(content=schema.TextContentBlock(text=text)) if not self._running:
                self.console.say(f"\n› {text}\n", BOLD)
            case schema.ToolCallStart():
                self._learn(update)
                self._reply.clear()
                self.console.say(f"• {excerpt(update.title, 200)}", DIM)
            case schema.ToolCallProgress(status=status):
                tool = self._learn(update)
                if status in ("completed", "failed"):
                    self.console.say(f"  {status}: {excerpt(tool.get('title', ''), 200)}", DIM)
            case schema.AgentPlanUpdate(entries=entries):
                for entry in entries:
                    self.console.say(f"  [{'x' if entry.status == 'completed' else ' '}] {entry.content}", DIM)
            case schema.ConfigOptionUpdate(config_options=options):
                self.note_options(options)

    async def request_permission(
        self, session_id: str, tool_call: schema.ToolCallUpdate, options: list[schema.PermissionOption], **_: object
    ) -> schema.RequestPermissionResponse:
        tool, chosen = self._learn(tool_call), None
        async with self._asking:
            if self._running and not self._cancelled.is_set():
                chosen = await self._ask(tool, options)
                self.journal.add(
                    "permission", id=tool_call.tool_call_id, title=tool.get("title"), answer=chosen and chosen.kind
                )
        if chosen is None:
            return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def _ask(
        self, tool: dict[str, Any], options: Sequence[schema.PermissionOption]
    ) -> schema.PermissionOption | None:
        self._asked += 1  # the number tells a question from its twin
        text = f"Permission {self._asked}: {calls.question(tool)}"
        offered = {word: next((each for each in options if each.kind == kind), None) for kind, word in ANSWERS.items()}
        choices = {word: option for word, option in offered.items() if option or word == "n"}
        self.console.say(text, YELLOW)
        with self.console.still():
            word = await self._first_answer(text, list(choices), tool)
        chosen = choices[word] if word else None
        self.console.say(f"  {chosen.name if chosen else 'Cancelled'}", DIM)
        return chosen

    async def _first_answer(self, text: str, words: list[str], tool: dict[str, Any]) -> str | None:
        """A person's at the terminal, or roost's; None if the turn is cancelled."""
        async with calls.put(self.hook if "y" in words else None, tool) as roosts:
            typed = asyncio.create_task(self._choose(text, words))
            cancelled = asyncio.create_task(self._cancelled.wait())
            try:
                await asyncio.wait([roosts, typed, cancelled], return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in (roosts, typed, cancelled):
                    task.cancel()
                await asyncio.wait([roosts, typed])
            return next((task.result() for task in (roosts, typed) if not task.cancelled()), None)

    async def _choose(self, text: str, words: list[str]) -> str:
        word = ""
        while word not in words:
            line = await self.console.read(f"Allow? [{'/'.join(words)}] ", "blocked", text)
            word = (line or "").strip().lower()
        return word

    def _learn(self, told: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> dict[str, Any]:
        """Each word on a tool call gives only what has changed. The journal gets each change."""
        before = calls.as_stored(self._tools[told.tool_call_id]) if told.tool_call_id in self._tools else None
        tool = self._tools.setdefault(told.tool_call_id, {"began": time.time()})
        tool |= {name: value for name in calls.DESCRIBED if (value := getattr(told, name))}
        stored, ended = calls.as_stored(tool), told.status in ("completed", "failed")
        if self._running and (ended or stored != before):
            words, result = None if before else "".join(self._reply), calls.result(tool) if ended else None
            self.journal.add("tool", id=told.tool_call_id, **stored, words=words, status=told.status, result=result)
        return tool


def model_option(options: Iterable[object] | None) -> schema.SessionConfigOptionSelect | None:
    selects = (each for each in options or () if isinstance(each, schema.SessionConfigOptionSelect))
    return next((each for each in selects if each.category == "model"), None)


def words_of(error: acp.RequestError | ValidationError) -> str:
    if isinstance(error, ValidationError):
        return f"Its answer is not of the protocol: {excerpt(str(error), 300)}"
    data = error.data if isinstance(error.data, str) or not error.data else json.dumps(error.data, ensure_ascii=False)
    return f"{error}: {data}" if data else str(error)
