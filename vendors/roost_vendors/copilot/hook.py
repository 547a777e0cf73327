"""Copilot's hooks, given as a plugin. `permissionRequest` comes before its own rules, so a dialog need not follow."""

import json
from typing import Any

from roost.vendor import Choice, Drill, Extra, Guard, Hook, Hooking, Request, dialogs


def install(hooking: Hooking) -> Extra:
    commands = {
        "sessionStart": hooking.command("start"),
        "preToolUse": hooking.command("call"),
        "permissionRequest": hooking.command("ask"),
    }
    hooks = {event: [{"type": "command", "bash": command}] for event, command in commands.items()}
    files = {
        "plugin/plugin.json": json.dumps({"name": "roost", "hooks": "hooks.json"}),
        "plugin/hooks.json": json.dumps({"version": 1, "hooks": hooks}),
    }
    return Extra(args=("--plugin-dir", "{folder}/plugin"), files=files)


def read(tool: str, arguments: Any) -> Request | None:
    if tool == "ask_user":
        fields = arguments["requestedSchema"]["properties"]
        return Request(
            "question",
            choices=[choice(arguments["message"], name, field, len(fields) > 1) for name, field in fields.items()],
        )
    return Request(detail=arguments["diff"].strip()) if tool == "edit" else None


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
            "allow": {"behavior": "allow"},
            "deny": {"behavior": "deny", "message": "{reason}"},
        },
        answers="keys",
        read=read,
        drill=Drill(
            ("--yolo",), '[[tool:task {"name": "try", "description": "try", "prompt": $TASK, "agent_type": "task"}]]'
        ),
        questions=("ask_user",),
        tool=("toolName",),
        arguments=("toolArgs", "toolInput"),
        starts_late=True,
    ),
    dialog=dialogs(r"(?P<command>[\s\S]+)\nDo you want to run this command\?"),
)
