"""Qwen Code's hooks, which have Claude Code's shape. They go in the lowest layer of its settings."""

import json
import re
import sys
from pathlib import Path

from roost.vendor import Extra, Given, Guard, Hook, Hooking, Request, Step, dialogs
from roost_vendors.claude.hook import PATIENT, at_ask, before_call, hooks, read

ROW = re.compile(r"^ +(❯ )?(?:\[(.)\] )?\d\. (.*)", re.MULTILINE)
VARIABLE = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"


def install(hooking: Hooking) -> Extra | None:
    """The file takes the place of the system's defaults, so it begins with those."""
    folder = Path(hooking.env.get("QWEN_CODE_SYSTEM_SETTINGS_PATH", f"{SYSTEM}/settings.json")).parent
    defaults = Path(hooking.env.get(VARIABLE) or folder / "system-defaults.json")
    try:
        settings = json.loads(defaults.read_text("utf-8-sig")) if defaults.exists() else {}
        for event, ours in hooks(hooking, PATIENT)["hooks"].items():
            settings.setdefault("hooks", {}).setdefault(event, []).extend(ours)
    except (OSError, ValueError, AttributeError):
        return None
    return Extra(env={VARIABLE: "{folder}/defaults.json"}, files={"defaults.json": json.dumps(settings)})


def step(request: Request, given: Given, screen: str) -> Step | None:
    """Each question is a tab. With several, a last tab lists the answers, and Enter in a text field skips a tab."""
    form = screen.rpartition("AskUserQuestion")[2]
    if "Your answers:" in form:
        return review(request, given, squashed(form.rpartition("Your answers:")[2]))
    rows = ROW.findall(form)
    heading = squashed(ROW.split(form)[0])
    at = next((at for at, choice in enumerate(request.choices) if heading.endswith(squashed(choice.question))), None)
    if at is None or len(rows) != len(request.choices[at].options) + 1:
        return None
    choice, alone = request.choices[at], len(request.choices) == 1
    labels = [label for label, _ in choice.options]
    wanted = [labels.index(each) if each in labels else len(labels) for each in given.chosen[at]]
    cursor, field = next((row for row, (arrow, _, _) in enumerate(rows) if arrow), 0), len(labels)
    wrong = [row for row, (_, box, _) in enumerate(rows) if choice.multiple and (box == "✓") != (row in wanted)]
    target = (wrong or wanted)[0] if wrong or cursor not in wanted else cursor
    if cursor != target:  # a digit picks an option, but only moves to a box or to the field
        picks = not choice.multiple and field not in (cursor, target)
        return Step(at, ["Up" if cursor == field else str(target + 1)], cursor, last=alone and picks)
    if target == field and "Type something" in rows[field][2]:
        return Step.typing(at, given.chosen[at][-1])
    if target == field and (wrong or not squashed(given.chosen[at][-1]).startswith(squashed(rows[field][2])[1:9])):
        return None  # the words are someone else's
    return Step(at, ["Space"], cursor) if wrong else Step(at, ["Enter"], cursor, last=alone)


def review(request: Request, given: Given, listed: str) -> Step:
    count = len(request.choices)
    for at, (choice, answers) in enumerate(zip(request.choices, given.chosen, strict=True)):
        order = [label for label, _ in choice.options] + list(answers)
        _, found, listed = listed.partition(":" + squashed(",".join(sorted(answers, key=order.index))))
        if not found:
            return Step(count, ["Left"] * (count - at))
    return Step(count, ["Enter"], last=True) if "❯1." in listed else Step(count, ["Up"])


def squashed(text: str) -> str:
    return re.sub(r"[\s│█]", "", text)


GUARD = Guard(
    hook=Hook(
        install=install,
        shells={"run_shell_command": "command", "monitor": "command"},
        replies={"block": before_call("deny"), "allow": at_ask("allow"), "deny": at_ask("deny", message="{reason}")},
        answers="keys",
        read=read,
        unasked=("--yolo",),
        step=step,
    ),
    dialog=dialogs(r"Shell .*\n(?P<command>[\s\S]+)\nAllow execution of: .*"),
)
