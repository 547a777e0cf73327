"""Copilot's hooks, given as a plugin. `permissionRequest` comes before its own rules, so a dialog need not follow."""

import json
import re
from typing import Any

from roost.vendor import Choice, Extra, Given, Guard, Hook, Hooking, Request, Step, dialogs


def install(hooking: Hooking) -> Extra:
    commands = {
        "sessionStart": hooking.command("start"),
        "preToolUse": hooking.command("call"),
        "permissionRequest": hooking.command("ask"),
    }
    hooks = {event: [{"type": "command", "bash": command, "timeoutSec": 600}] for event, command in commands.items()}
    files = {
        "plugin/plugin.json": json.dumps({"name": "roost", "hooks": "hooks.json"}),
        "plugin/hooks.json": json.dumps({"version": 1, "hooks": hooks}),
    }
    return Extra(args=("--plugin-dir", "{folder}/plugin"), files=files)


def read(tool: str, arguments: Any) -> Request | None:
    if tool == "ask_user":
        fields = arguments["requestedSchema"]["properties"]
        choices = [choice(arguments["message"], name, field, len(fields) > 1) for name, field in fields.items()]
        by_hand = len(choices) != 1 or choices[0].multiple or not choices[0].options
        return Request("question", choices=choices, by_hand=by_hand)
    return Request(detail=arguments["diff"].strip()) if tool == "edit" else None


def step(request: Request, given: Given, screen: str) -> Step | None:
    """For a form of one list, whose last row, `Other`, opens a field."""
    labels, answer = [label for label, _ in request.choices[0].options], given.chosen[0][0]
    form = screen.rpartition("Copilot needs information")[2]
    rows = re.findall(r"^ ([❯ ]) \S", form, re.MULTILINE)[-len(labels) - 1 :]
    if len(rows) != len(labels) + 1 or "❯" not in rows:
        return None
    cursor, target = rows.index("❯"), labels.index(answer) if answer in labels else len(labels)
    if cursor != target:
        return Step(0, ["Down" if cursor < target else "Up"], cursor)
    typed = "".join(re.findall(r"^[❯┃] (.*)", form, re.MULTILINE))
    if answer not in labels and typed.startswith("Type your answer"):
        return Step.typing(0, answer)
    return Step(0, ["Enter"], last=True) if answer in labels or typed.split()[:1] == answer.split()[:1] else None


def choice(message: str, name: str, field: dict[str, Any], several: bool) -> Choice:
    values = field.get("items", field)
    labels = values.get("enum") or [
        each.get("title") or each["const"] for each in values.get("oneOf", values.get("anyOf", ()))
    ]
    question = f"{message} {field.get('title', name)}" if several else message
    return Choice(question, [(str(label), "") for label in labels], field.get("type") == "array")


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"bash": "command"},
        replies={
            "block": {"permissionDecision": "deny", "permissionDecisionReason": "{reason}"},
            # No `allow`: given here, it would come before the rules by which the user has told Copilot to deny.
            "deny": {"behavior": "deny", "message": "{reason}"},
        },
        answers="keys",
        read=read,
        unasked=("--yolo",),
        questions=("ask_user",),
        tool=("toolName",),
        arguments=("toolArgs", "toolInput"),
        step=step,
        starts_late=True,
    ),
    dialog=dialogs(r"(?P<command>[\s\S]+)\nDo you want to run this command\?"),
)
