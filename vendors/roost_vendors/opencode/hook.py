"""OpenCode's plugin, which Kilo takes too. It answers through the CLI's own API, by the question's id."""

import json
from pathlib import Path
from typing import Any

from roost.vendor import Extra, Guard, Hooking, Request, dialogs, plugin, plugin_hook
from roost_vendors.claude.hook import questions


def read(tool: str, arguments: Any) -> Request | None:
    if tool == "question":
        return questions(arguments["questions"], "multiple")
    return Request(detail=str(arguments["diff"])) if "diff" in arguments else None


def guard_by(variable: str) -> Guard:
    def install(hooking: Hooking) -> Extra | None:
        try:
            json.loads(hooking.env.get(variable) or "{}")
        except ValueError:
            return None  # the user's own has comments, and would be lost
        setting = json.dumps({"plugin": [Path(hooking.script).with_name("roost.js").as_uri()]})
        return Extra(env={variable: setting}, files={"roost.js": plugin(Path(__file__).with_suffix(".js"), hooking)})

    # Its dialog shows a command's first lines alone, but at least two of them.
    shown = dialogs(r"(?P<command>[\s\S]+?)\nPermission required\n# [\s\S]*")
    return Guard(
        hook=plugin_hook(install, {"bash": "command", "background_process": "command"}, read, unasked=("--auto",)),
        dialog=shown,
    )


GUARD = guard_by("OPENCODE_CONFIG_CONTENT")
