"""goose has no hook for one launch: it adds each plugin that it finds to the user's config. Its dialog shows JSON."""

import json
import re

from roost.vendor import Guard, Seen


def dialog(text: str) -> Seen | None:
    if not (found := re.fullmatch(r'([\w-]+)\n(".*)\n[^\n]*', text, re.DOTALL)):
        return None
    tool = found[1]
    try:
        arguments = json.loads("{" + found[2] + "}")
    except ValueError:
        return Seen(tool)
    command = arguments.get("command") if tool in ("shell", "developer__shell") else None
    # What a subagent runs is never asked about, and so never seen.
    return Seen(tool, None if command is None else str(command), arguments, whole=not tool.endswith("delegate"))


GUARD = Guard(dialog=dialog)
