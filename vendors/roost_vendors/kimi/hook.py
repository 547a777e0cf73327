"""Kimi Code takes hooks only from its home. So its dialogs are read."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from roost.vendor import Approvals, Extra, Forbidden, Guard, Seen, Start, dialogs

UNASKING = ("--auto", "--yolo", "-y", "--yes", "--auto-approve")  # all but the first mean `--yolo`
SHUNNED = {".env", "id_rsa", "id_ed25519", "id_ecdsa", "credentials"}  # its own file tools refuse these
SHOWN = dialogs(
    r"\$ (?P<command>[\s\S]+)\nRun this command\?(?:\ncwd: (?P<cwd>.*))?",
    r"(?:[+-]\d+ )*(?P<path>/[\s\S]+?)\n(?:\d+|…) [\s\S]*(?:Write this file|Apply these edits)\?",
    complete=True,
)


def approvals(start: Start, forbidden: Forbidden) -> Approvals:
    """Under `--yolo` it still asks about what it finds risky, and roost cannot tell which calls those are."""
    config = start.read(
        Path(start.env.get("KIMI_CODE_HOME") or start.home / ".kimi-code", "config.toml"), tomllib.loads
    )
    if config.get("default_permission_mode", "manual") != "manual":
        gap = "its config turns its approvals off"
    elif unguarded := [rule for rule in forbidden.protect if rule not in SHUNNED]:
        gap = f"it reads and edits files without asking, so `{unguarded[0]}` cannot be protected"
    else:
        gap = None
    return Approvals(Extra(drops=UNASKING), were_off="--auto" in start.args, gap=gap)


def dialog(text: str) -> Seen | None:
    """A `·` marks each further line of a command. What it calls dangerous may be denied, but needs a person's yes."""
    warning = re.match(r"Dangerous: .*\n", text)
    seen = SHOWN(text[warning.end() if warning else 0 :].replace("\n· ", "\n"))
    return replace(seen, whole=False, complete=False) if seen and warning else seen


GUARD = Guard(dialog=dialog, approvals=approvals)
