"""A tool call in one line. CLIs name their tools freely, but mostly agree on the names of the arguments."""

import json
import shlex
from collections.abc import Mapping
from typing import Any

from roost.policy.call import ToolUse
from roost.text import excerpt

LONGEST = 200  # characters
COMMANDS = ("command", "cmd")
SOUGHT = ("pattern", "query", "url")
DESCRIBING = ("description", "title", "subject", "skill", "instructions", "prompt", "message", "plan", "input")


def summary(arguments: object, cwd: str) -> str:
    """Files under `cwd` are named from there."""
    given = arguments if isinstance(arguments, Mapping) else {"input": arguments} if arguments else {}
    try:
        return one_line(_described(given, cwd))
    except RecursionError:  # a model may send any arguments
        return ""


def _described(given: Mapping[str, object], cwd: str) -> str:
    paths = [path.removeprefix(f"{cwd}/") for path in ToolUse("", arguments=dict(given)).paths if path != cwd]
    files, command = " ".join(dict.fromkeys(paths)), _command(given)
    if command and not command.lstrip().startswith("*** Begin Patch"):
        return command
    if sought := _first(given, SOUGHT):
        return f"{sought} in {files}" if files else sought
    return " ".join(questions(given)) or files or _first(given, DESCRIBING) or _listed(given)


def one_line(text: str) -> str:
    """A line's end stays visible, as in a command it is no mere space."""
    lines = (line for line in text.lstrip()[: 20 * LONGEST].split("\n") if line.strip())
    return excerpt(" ↵ ".join(lines), LONGEST)


def questions(arguments: Mapping[str, Any]) -> list[str]:
    """What a tool puts to a person, if it is one that does."""
    several = arguments.get("questions")
    asked = several if isinstance(several, list) else [arguments] if arguments.keys() & {"choices", "options"} else []
    return [each["question"] for each in asked if isinstance(each, Mapping) and isinstance(each.get("question"), str)]


def _command(given: Mapping[str, object]) -> str:
    match given.get("command"):
        case [_, "-c" | "-lc", str(script)]:
            return script
        case list(words):
            return shlex.join(map(str, words))
    return _first(given, COMMANDS)


def _first(given: Mapping[str, object], names: tuple[str, ...]) -> str:
    return next((value for name in names if isinstance(value := given.get(name), str) and value.strip()), "")


def _listed(given: Mapping[str, object]) -> str:
    shown = {
        name: each if isinstance(each, str) else json.dumps(each, ensure_ascii=False, default=str)
        for name, each in given.items()
    }
    return ", ".join(f"{name}: {value[:LONGEST]}" for name, value in shown.items() if value)
