"""Qwen Code's hooks, which have Claude Code's shape. They go in the lowest layer of its settings."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from roost.vendor import Drill, Extra, Given, Guard, Hook, Hooking, Request, dialogs
from roost_vendors.claude.hook import at_ask, before_call, hooks, read

VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"


def install(hooking: Hooking) -> Extra | None:
    """The file takes the place of the system's defaults, so it begins with those."""
    folder = Path(hooking.env.get("QWEN_CODE_SYSTEM_SETTINGS_PATH", f"{SYSTEM}/settings.json")).parent
    defaults = Path(hooking.env.get(VARIABLE) or folder / "system-defaults.json")
    try:
        settings = json.loads(defaults.read_text("utf-8-sig")) if defaults.exists() else {}
        for event, ours in hooks(hooking)["hooks"].items():
            settings.setdefault("hooks", {}).setdefault(event, []).extend(ours)
    except (OSError, ValueError, AttributeError):
        return None
    return Extra(env={VARIABLE: "{folder}/defaults.json"}, files={"defaults.json": json.dumps(settings)})


def keys(request: Request, given: Given, shown: str) -> Sequence[str] | None:
    """Each question is a tab, and several have a last tab that submits them. A digit picks, or moves to a box."""
    if "✓" in shown or "".join(request.choices[0].question.split()) not in "".join(shown.split()):
        return None  # a person has begun
    pressed: list[str] = []
    for choice, answers in zip(request.choices, given.chosen, strict=True):
        labels = [label for label, _ in choice.options]
        for answer in answers:
            if answer in labels:
                pressed += [str(labels.index(answer) + 1), *["Space"] * choice.multiple]
            else:
                pressed += [str(len(labels) + 1), " " + " ".join(answer.split()), *["Enter"] * (not choice.multiple)]
        pressed += ["Enter"] * choice.multiple
    return pressed + ["Enter"] * (len(request.choices) > 1)


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"run_shell_command": "command", "monitor": "command"},
        replies={"block": before_call("deny"), "allow": at_ask("allow"), "deny": at_ask("deny", message="{reason}")},
        answers="keys",
        read=read,
        drill=Drill(
            ("--yolo",),
            '[[tool:agent {"description": "try", "prompt": $TASK,'
            ' "subagent_type": "general-purpose", "run_in_background": false}]]',
        ),
        keys=keys,
    ),
    dialog=dialogs(r"Shell .*\n(?P<command>[\s\S]+)\nAllow execution of: .*"),
)
