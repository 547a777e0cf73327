"""Grok takes hooks for one launch only with another agent in place of its own. So it gets them only under rules."""

import json

from roost.vendor import Extra, Guard, Hook, Hooking, dialogs
from roost_vendors.claude.hook import PATIENT, before_call


def agent(**settings: object) -> Extra:
    front = {"name": "roost", "description": "Grok with roost's additions", **settings}
    return Extra(args=("--agent", "{folder}/agent.md"), files={"agent.md": f"---\n{json.dumps(front)}\n---\n"})


def install(hooking: Hooking) -> Extra | None:
    if any(arg.partition("=")[0] == "--agent" for arg in hooking.args):
        return None
    commands = {"SessionStart": hooking.command("start"), "PreToolUse": hooking.command("call")}
    hooks = {event: [{"hooks": [{"type": "command", "command": each, **PATIENT}]}] for event, each in commands.items()}
    return agent(hooks=hooks)


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"run_terminal_command": "command", "monitor": "command"},
        replies={"block": before_call("deny")},
        answers="keys",
        read=lambda tool, arguments: None,
        cut="toolInputTruncated",
        on_demand=True,
        unasked=("--always-approve",),
    ),
    dialog=dialogs(r"(?P<command>[\s\S]+)\n.+"),
)
