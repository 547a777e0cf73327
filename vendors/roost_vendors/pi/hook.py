"""pi's extension. pi asks nothing itself, so the questions are those of the user's own extensions."""

from pathlib import Path
from typing import Any

from roost.vendor import Choice, Extra, Guard, Hooking, Request, diff, plugin, plugin_hook


def install(hooking: Hooking) -> Extra:
    source = plugin(Path(__file__).with_suffix(".js"), hooking)
    return Extra(args=("--extension", "{folder}/guard.js"), files={"guard.js": source})


def read(tool: str, arguments: Any) -> Request | None:
    match tool:
        case "select":
            return Request(
                "question", choices=[Choice(arguments["title"], [(each, "") for each in arguments["labels"]])]
            )
        case "write":
            return Request(detail=diff(arguments["path"], "", arguments["content"]))
        case "edit":
            edits = arguments.get("edits") or [arguments]
            return Request(
                detail="\n".join(diff(arguments["path"], each["oldText"], each["newText"]) for each in edits)
            )
    return None


GUARD = Guard(hook=plugin_hook(install, {"bash": "command"}, read, unasked=("--no-extensions",), carries_reason=False))
