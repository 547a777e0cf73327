"""Codex's hooks. `PermissionRequest` holds the dialog back, so it notes the call and ends, and keys answer."""

import hashlib
import json
import re
from typing import Any, Literal

from roost.vendor import Extra, Given, Guard, Hook, Hooking, Request, Step, dialogs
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


def step(request: Request, given: Given, screen: str) -> Step | None:
    """A digit answers a question and shows the next. Other words are a note on the last row, `None of the above`."""
    found = re.fullmatch(r".*Question (\d)/(\d) \((\d) unanswered\)(.*)", screen, re.DOTALL)
    if not found or int(found[2]) != len(request.choices) or int(found[1]) + int(found[3]) != int(found[2]) + 1:
        return None
    at, last, form = int(found[1]) - 1, found[3] == "1", found[4]
    labels, answer = [label for label, _ in request.choices[at].options], given.chosen[at][0]
    cursor, noting = re.search(r"› (\d)\. ", form), re.search(r"\n *› (?!\d\. )(.*)", form)
    if noting and answer not in labels:
        if noting[1].startswith("Add notes"):
            return Step.typing(at, answer)
        return Step(at, ["Enter"], last=last) if noting[1].split()[:1] == answer.split()[:1] else None
    if noting or not cursor:
        return None
    if answer in labels:
        return Step(at, [str(labels.index(answer) + 1)], last=last)
    return Step(at, ["Tab" if int(cursor[1]) > len(labels) else "Down"], int(cursor[1]))


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"Bash": "command"},
        replies={"block": before_call("deny"), "allow": at_ask("allow"), "deny": at_ask("deny", message="{reason}")},
        answers="keys",
        read=read,
        unasked=("--dangerously-bypass-approvals-and-sandbox",),
        questions=("request_user_input",),
        step=step,
        distrust=r"Hooks need review",
        starts_late=True,
    ),
    dialog=dialogs(r"(?P<command>[\s\S]+?)\nWould you like to run[\s\S]*"),
)
