"""goose has no hook for one launch: it adds each plugin that it finds to the user's config. Its dialog shows JSON."""

import json
import re

from roost.vendor import Approvals, Extra, Forbidden, Guard, Seen, Start
from roost_vendors.goose.gateway import config_file, settings_of

OWN_MODE = "ROOST_GOOSE_MODE"  # the user's, for a launch that inherits this one's environment
REQUEST = re.compile(r"(.*?)\n\n◆  [^\n]*(?:\n│[^\n]*)+\n└\s*", re.DOTALL)


def dialog(text: str) -> Seen | None:
    if not (found := re.fullmatch(r'([\w-]+)\n(".*)\n[^\n]*', text, re.DOTALL)):
        return None
    tool = found[1]
    try:
        arguments = json.loads("{" + found[2] + "}")
    except ValueError:
        return Seen(tool)
    return _seen(tool, arguments)


def _seen(tool: str, arguments: dict[str, object]) -> Seen:
    command = arguments.get("command") if tool in ("shell", "developer__shell") else None
    # What a subagent runs is never asked about, and so never seen.
    return Seen(tool, None if command is None else str(command), arguments, whole=not tool.endswith("delegate"))


def scrolled(text: str) -> Seen | None:
    """The start of a tall request is off the screen."""
    found = REQUEST.fullmatch(text.rpartition("\n  Tool approval request\n")[2])
    try:
        request = json.loads(found[1] if found else "")
        return _seen(request["tool_name"], request["arguments"])
    except (ValueError, LookupError, TypeError):
        return None


def approvals(start: Start, forbidden: Forbidden) -> Approvals:
    """By default it never asks, and in `smart_approve` a model decides whether to."""
    mode = str(settings_of(start).get("GOOSE_MODE", "auto")).lower()
    if mode == "chat":
        return Approvals()
    own = start.env.get(OWN_MODE, mode) if mode == "approve" else mode
    always = (config_file(start, "permission.yaml").get("user") or {}).get("always_allow") or ()
    tools = ("shell", "delegate", *(("write", "edit", "text_editor") if forbidden.protect else ()))
    unasked = next((tool for tool in always if tool.rpartition("__")[2] in tools), None)
    return Approvals(
        Extra(env={"GOOSE_MODE": "approve", OWN_MODE: own}),
        were_off=own == "auto",
        gap=unasked and f"its permission.yaml always allows the tool `{unasked}`",
    )


GUARD = Guard(dialog=dialog, scrolled=scrolled, approvals=approvals)
