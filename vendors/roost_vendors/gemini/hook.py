"""Gemini CLI takes hooks only from its home, or from files that root owns. So its dialogs are read."""

import json
import re
import shlex
from pathlib import Path

from roost.vendor import Approvals, Extra, Forbidden, Guard, Start, dialogs
from roost_vendors.gemini.gateway import settings

SHELL = "run_shell_command"


def approvals(start: Start, forbidden: Forbidden) -> Approvals:
    """It reads files and runs some commands unasked. A policy file has it ask about those that a rule may cover."""
    were_off = bool({"--yolo", "-y"} & set(start.args)) or start.options("--approval-mode")[-1:] == ["yolo"]
    names = [_longest_piece(rule) for rule in forbidden.protect]
    commands = [".*".join(map(_longest_piece, _operands(rule))) for rule in forbidden.deny]
    rules = _ask(SHELL, f'"command":".*({"|".join([*commands, *names])})')
    if names:
        rules += _ask("*", f'"(\\w*path|include\\w*)":\\[?"[^"]*({"|".join(names)})')
    if were_off:  # then it denies a command that it cannot parse if a pattern matched, and otherwise runs it
        rules += _ask(SHELL, None)
    files = ["{folder}/roost.toml", *([] if start.options("--policy") else _own_policies(start))]
    extra = Extra(args=tuple(f"--policy={file}" for file in files), files={"roost.toml": rules})
    return Approvals(extra, were_off=were_off)


def _ask(tool: str, pattern: str | None) -> str:
    """Among the lowest of the user's own rules, so it outranks the defaults and `--yolo`, and yields to the user's."""
    quoted = json.dumps(f"(?i){pattern}", ensure_ascii=False)
    matching = f"argsPattern = {quoted}\npriority = 1" if pattern else "priority = 0"
    return f'[[rule]]\ntoolName = "{tool}"\ndecision = "ask_user"\n{matching}\n'


def _own_policies(start: Start) -> list[str]:
    """The flag takes their place."""
    folder = Path(start.env.get("GEMINI_CLI_HOME") or start.home, ".gemini")
    named = list(settings(start, folder, ".gemini")[0].get("policyPaths", ()))
    return named or ([str(folder / "policies")] if (folder / "policies").is_dir() else [])


def _operands(rule: str) -> list[str]:
    return [word for word in shlex.split(rule) if not word.startswith("-")]


def _longest_piece(glob: str) -> str:
    """A pattern for some text that every match of its last name has."""
    name = glob.removesuffix("/**").rstrip("/").rpartition("/")[2]
    return re.sub(r"[.^$+(){}|\\[\]]", r"\\\g<0>", max(re.split(r"\[[^]]*]|[*?~]", name), key=len))


GUARD = Guard(
    dialog=dialogs(
        r"Shell  .*\n(?P<command>[\s\S]+)\nAllow execution of .*",
        r"(?:WriteFile +Writing to|Edit) +(?P<path>[^:\n]+)[\s\S]*",
        r"[\s\S]*\? +SearchText .*\n'.*' in (?P<path>\S+)\nDo you want to proceed\?",
        r"[\s\S]*\? +Read(?:File|Folder) .*\n(?P<path>.+)\nDo you want to proceed\?",
        complete=True,
    ),
    approvals=approvals,
)
