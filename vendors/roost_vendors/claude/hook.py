"""Claude Code's hooks, given as a plugin so that the user's settings stay as they are.

`PermissionRequest` runs beside the dialog, and either can answer. Other CLIs have copied the shape of these hooks.
"""

import json
from collections.abc import Mapping
from typing import Any

from roost.vendor import Choice, Extra, Given, Guard, Hook, Hooking, Request, dialogs, diff

PATIENCE = 2_000_000  # seconds for which a hook may wait; its timers hold no more
PATIENT = {"timeout": 600}  # a CLI runs the call once its hook's time is up, so roost's own limit must come first


def hooks(hooking: Hooking, checking: Mapping[str, object], **waiting: int) -> dict[str, Any]:
    events: dict[str, dict[str, object]] = {
        "SessionStart": {"command": hooking.command("start")},
        "PreToolUse": {"command": hooking.command("call"), **checking},
        "PermissionRequest": {"command": hooking.command("ask"), **waiting},
    }
    return {"hooks": {event: [{"hooks": [{"type": "command", **hook}]}] for event, hook in events.items()}}


def install(hooking: Hooking) -> Extra:
    files = {
        "plugin/.claude-plugin/plugin.json": json.dumps({"name": "roost"}),
        "plugin/hooks/hooks.json": json.dumps(hooks(hooking, {**PATIENT, "onFailure": "block"}, timeout=PATIENCE)),
    }
    return Extra(args=("--plugin-dir={folder}/plugin",), files=files)


def before_call(decision: str) -> object:
    told = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "{reason}"}
    return {"hookSpecificOutput": told}


def at_ask(behavior: str, **more: object) -> object:
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": behavior, **more}}}


def questions(asked: list[dict[str, Any]], multiple: str = "multiSelect") -> Request:
    def choice(each: dict[str, Any]) -> Choice:
        options = [(str(option["label"]), str(option.get("description", ""))) for option in each.get("options") or ()]
        return Choice(str(each["question"]), options, bool(each.get(multiple)))

    return Request("question", choices=[choice(each) for each in asked])


def read(tool: str, arguments: Any) -> Request | None:
    """It goes by the arguments, which forks of this format keep while they rename the tools."""
    match arguments:
        case {"questions": list(asked)} if not tool.startswith("mcp__"):
            return questions(asked)
        case {"plan": str(plan)} if not tool.startswith("mcp__"):
            return Request("plan", plan)
        case {"file_path": str(path), "content": str(new)} if tool in ("Write", "write_file"):
            return Request(detail=diff(path, "", new))
        case {"file_path": str(path), "old_string": str(old), "new_string": str(new)} if tool in ("Edit", "edit"):
            return Request(detail=diff(path + (" (every match)" if arguments.get("replace_all") else ""), old, new))
    return Request("plan") if tool == "ExitPlanMode" else None


def reply(arguments: Any, given: Given) -> object:
    if not given.approve:  # with no reason it ends the turn, as Esc does
        return at_ask("deny", message=given.reason or "The user denied this call.", interrupt=not given.reason)
    if given.chosen:
        answers = {
            each["question"]: ", ".join(labels)
            for each, labels in zip(arguments["questions"], given.chosen, strict=True)
        }
        return at_ask("allow", updatedInput={**arguments, "answers": answers})
    # A plan is approved only by an answer that repeats its arguments, of which an empty plan may have none.
    is_plan = "plan" in arguments or arguments.keys() <= {"planFilePath", "allowedPrompts"}
    return at_ask("allow", updatedInput=arguments) if is_plan else at_ask("allow")


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"Bash": "command", "Monitor": "command"},
        replies={
            "block": before_call("deny"),
            "confirm": before_call("ask"),
            "allow": at_ask("allow"),
            "deny": at_ask("deny", message="{reason}"),
        },
        answers="hook",
        holds_back="agent_id",  # a subagent in the background shows its dialog only once the hook has ended
        read=read,
        unasked=("--permission-mode", "manual", "--allowedTools", "Bash"),  # root may not bypass approvals
        reply=reply,
    ),
    dialog=dialogs(
        r"(?P<command>[\s\S]+?)\nBash command.*\n[\s\S]*",
        r"[\s\S]*Do you want to (?:create|overwrite|make this edit to) (?P<path>.+)\?",
    ),
)
