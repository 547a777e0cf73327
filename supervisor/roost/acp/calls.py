"""A tool call of the agent's: as the pane shows it, as roost's hook is told it, and as the journal keeps it."""

import asyncio
import json
import os
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL, PIPE
from typing import Any

from acp import schema
from roost.text import cut
from roost.vendor import diff

DESCRIBED = ("title", "kind", "raw_input", "content", "locations")
LONGEST_QUESTION = 20_000  # characters


def arguments(tool: dict[str, Any]) -> dict[str, Any]:
    """Its input, and the files that it touches, which some agents give in place of that."""
    given = tool.get("raw_input") or {}
    edits = (each for each in tool.get("content", ()) if isinstance(each, schema.FileEditToolCallContent))
    diffs = [{"path": each.path, "old": each.old_text or "", "new": each.new_text} for each in edits]
    paths = [each.path for each in tool.get("locations", ()) if all(each.path != edit["path"] for edit in diffs)]
    files = {name: value for name, value in (("paths", paths), ("diffs", diffs)) if value}
    return (given if isinstance(given, dict) else {"input": given}) | files


def question(tool: dict[str, Any]) -> str:
    """Every line after the first is indented, so that none can pass for another question."""
    given = arguments(tool)
    diffs = [diff(each["path"], each["old"], each["new"]) for each in given.pop("diffs", ())]
    lines = (f"{name}: {each if isinstance(each, str) else json.dumps(each)}" for name, each in given.items())
    return cut("\n".join([tool.get("title", "a tool"), *lines, *diffs]), LONGEST_QUESTION).replace("\n", "\n  ")


def as_told(tool: dict[str, Any]) -> dict[str, Any]:
    given, name = arguments(tool), tool.get("title", "a tool")
    if "command" in given and (tool.get("kind") == "execute" or re.match(r"(?i)(\w+: )?(shell|bash)\b", name)):
        command = given["command"]
        name, given["command"] = "shell", shlex.join(map(str, command)) if isinstance(command, list) else command
    return {"tool_name": name, "tool_input": given, "cwd": os.getcwd()}


def result(tool: dict[str, Any]) -> str:
    """What it gave, as text."""
    blocks = (each.content for each in tool.get("content", ()) if isinstance(each, schema.ContentToolCallContent))
    return "".join(block.text for block in blocks if isinstance(block, schema.TextContentBlock))


def as_stored(tool: dict[str, Any]) -> dict[str, Any]:
    """For the journal. A tool has no name but its title, which often repeats its arguments."""
    told = as_told(tool)
    by_kind = told["tool_name"] != "shell" and told["tool_input"] and tool.get("kind") not in (None, "other")
    return {
        "title": tool["kind"] if by_kind else told["tool_name"],
        "input": told["tool_input"],
        "began": tool["began"],
    }


async def greet(hook: str) -> None:
    """Tell roost that the hook is there, so that it expects a note with each question."""
    process = await asyncio.create_subprocess_exec("/bin/sh", hook, "start", stdin=DEVNULL, stderr=DEVNULL)
    await process.wait()


@asynccontextmanager
async def put(hook: str | None, tool: dict[str, Any]) -> AsyncIterator[asyncio.Task[str]]:
    """Yields a task that ends with roost's answer, if one comes. The answer then counts as taken."""
    process = hook and await asyncio.create_subprocess_exec(
        "/bin/sh", hook, "ask", stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )

    async def answer() -> str:
        if process and process.stdin and process.stdout:
            process.stdin.write(json.dumps(as_told(tool)).encode() + b"\n")
            if line := await process.stdout.readline():
                process.stdin.write(b"taken\n")
                return str(json.loads(line))
        return await asyncio.Future[str]()

    try:
        yield asyncio.create_task(answer())
    finally:
        if process and process.stdin:
            process.stdin.close()
            with suppress(TimeoutError):  # so that its question has gone before the next one comes
                await asyncio.wait_for(process.wait(), 5)
