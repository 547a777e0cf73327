"""From a conversation's directives to the model's next move."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from roost.verify.model.request import Entry, Json

DIRECTIVE = re.compile(r"\[\[(say|echo|run|tool|slow|think|fail|limit|used):((?:\\.|[^\\])*?)\]\](?!\])", re.DOTALL)
SHELL = re.compile(r"(?i)(?:.*__|.*\.)?(?:bash|shell(?:_command)?|exec_command|execute|run_(?:shell|terminal)_c\w+)")
GRADE = "<severity>N</severity>"  # a CLI that has its model judge each tool call asks for this
COMPACTING = "The history is being compacted"  # copilot asks for a summary beside a turn, after its prompt
BEFORE_A_CALL = "Running it."
BLANKS = {"boolean": False, "integer": 60_000, "number": 60_000, "array": []}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Json


@dataclass(frozen=True)
class Move:
    prompt: str
    text: str = ""
    tool: ToolCall | None = None
    think: float = 0
    slow: float = 0
    fail: str | None = None  # the refusal of this call
    resets_in: int = 0  # seconds, as that refusal gives them
    limit: float = 0  # seconds for which this key is refused from now on
    limited_by: str = "429"
    used: float = 0  # percent


def say(text: str) -> str:
    """The directive that replies with exactly `text`."""
    return "[[say:" + re.sub(r"[\\\]]", r"\\\g<0>", text) + "]]"


def next_move(history: Sequence[Entry], tools: Mapping[str, Json], unscripted: str = "ok") -> Move:
    if history and not tools and GRADE in history[-1].text:
        return Move(history[-1].text, "<severity>0</severity>")
    if history and COMPACTING in history[-1].text:
        return Move(history[-1].text, unscripted)
    prompt, results = _current_turn(history)
    directives = _directives(prompt)
    given = dict(directives)
    think = float(given.get("think", 0))
    calls = [call for verb, value in directives if (call := _tool_call(verb, value, tools))]
    if len(results) < len(calls):
        return Move(prompt, BEFORE_A_CALL, calls[len(results)], think)
    text = results[-1] if "echo" in given and results else given.get("say", unscripted)
    fail, _, resets_in = given.get("fail", "").partition(" ")
    limit, _, limited_by = given.get("limit", "0").partition(" ")
    return Move(
        prompt,
        text,
        think=think,
        slow=float(given.get("slow", 0)),
        fail=fail or None,
        resets_in=int(resets_in or 0),
        limit=float(limit),
        limited_by=limited_by or Move.limited_by,
        used=float(given.get("used", 0)),
    )


def _current_turn(history: Sequence[Entry]) -> tuple[str, list[str]]:
    """The prompt being answered, and the tool results since. CLIs put notes of their own around a prompt."""
    kinds = [entry.kind for entry in history]
    start = max((at for at in range(1, len(kinds)) if kinds[at - 1 : at + 1] == ["reply", "prompt"]), default=0)
    prompts = [at for at in range(start, len(kinds)) if kinds[at] == "prompt"]
    if not prompts:
        return "", []
    newest = max(prompts, key=lambda at: (bool(DIRECTIVE.search(history[at].text)), at))
    return history[newest].text, [entry.text for entry in history[newest:] if entry.kind == "result"]


def _directives(prompt: str) -> list[tuple[str, str]]:
    """The last directives that stand side by side, as some CLIs join an unanswered prompt to the front of the next."""
    found: list[tuple[str, str]] = []
    end = 0
    for directive in DIRECTIVE.finditer(prompt):
        if prompt[end : directive.start()].strip(" "):
            found.clear()
        found.append((directive[1], re.sub(r"\\([\\\]])", r"\1", directive[2])))
        end = directive.end()
    return found


def _tool_call(verb: str, value: str, tools: Mapping[str, Json]) -> ToolCall | None:
    if verb == "tool" and tools:
        name, _, arguments = value.partition(" ")
        return ToolCall(name, json.loads(arguments or "{}"))
    if verb == "run" and (shell := next(filter(SHELL.fullmatch, tools), None)):
        return ToolCall(shell, _shell_arguments(tools[shell], value))
    return None


def blanks(schema: Json) -> Json:
    """The least that fits the schema of an object."""
    return {name: _blank(schema.get("properties", {}).get(name, {})) for name in schema.get("required", [])}


def _shell_arguments(schema: Json, command: str) -> Json:
    fields, arguments = schema.get("properties", {}), blanks(schema)
    name = "cmd" if "cmd" in fields else "command"
    return arguments | {name: ["sh", "-c", command] if fields.get(name, {}).get("type") == "array" else command}


def _blank(field: Json) -> object:
    return field["enum"][0] if "enum" in field else BLANKS.get(str(field.get("type")).lower(), "scripted")
