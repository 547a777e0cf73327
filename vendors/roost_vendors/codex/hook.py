"""Codex's hooks. `PermissionRequest` holds the dialog back, so it notes the call and ends, and keys answer."""

import hashlib
import json
import re
from typing import Any, Literal

from roost.vendor import Drill, Extra, Guard, Hook, Hooking, Request, dialogs
from roost_vendors.claude.hook import at_ask, before_call, questions

EVENTS: dict[str, Literal["start", "call", "ask"]] = {
    "SessionStart": "start",
    "PreToolUse": "call",
    "PermissionRequest": "ask",
}


def install(hooking: Hooking) -> Extra | None:
    """Each hook is trusted by its hash. The flag that skips trust would trust everyone's."""
    if any(re.search(rf"\bhooks(\.({'|'.join(EVENTS)}|state))?\s*=", arg) for arg in hooking.args):
        return None  # the user's own `-c` would replace a part of ours
    settings, trusted = [], []
    for event, ours in EVENTS.items():
        command, name = hooking.command(ours), re.sub(r"\B[A-Z]", r"_\g<0>", event).lower()
        hashed = {
            "event_name": name,
            "hooks": [{"async": False, "command": command, "timeout": 600, "type": "command"}],
        }
        digest = hashlib.sha256(json.dumps(hashed, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()
        settings.append(
            f'hooks.{event}=[{{hooks=[{{type="command",command={json.dumps(command, ensure_ascii=False)}}}]}}]'
        )
        trusted.append(f'"/<session-flags>/config.toml:{name}:0:0"={{trusted_hash="sha256:{digest}"}}')
    settings.append(f"hooks.state={{{','.join(trusted)}}}")
    return Extra(args=tuple(word for setting in settings for word in ("-c", setting)))


def read(tool: str, arguments: Any) -> Request | None:
    if tool == "request_user_input":
        return questions(arguments["questions"])
    return Request(detail=arguments["command"]) if tool == "apply_patch" else None


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"Bash": "command"},
        replies={"block": before_call("deny"), "allow": at_ask("allow"), "deny": at_ask("deny", message="{reason}")},
        answers="keys",
        read=read,
        drill=Drill(("--dangerously-bypass-approvals-and-sandbox",), '[[tool:spawn_agent {"message": $TASK}]]'),
        questions=("request_user_input",),
        starts_late=True,
    ),
    dialog=dialogs(r"(?P<command>[\s\S]+?)\nWould you like to run[\s\S]*"),
)
