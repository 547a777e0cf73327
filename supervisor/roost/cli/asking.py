"""A question, and a pane's guard, in words."""

from __future__ import annotations

from textwrap import indent
from typing import TYPE_CHECKING

from roost.catalog import SHELL
from roost.policy.wording import in_full

if TYPE_CHECKING:
    from roost import shapes

CUT = "This may not be all of it. See the rest with `roost attach {pane}`."
WAYS = {
    "approve": "`roost approve {pane}`",
    "choice": "`roost answer {pane} CHOICE`",
    "text": "`roost answer {pane} --text T`",
    "deny": "`roost deny {pane}`",
}


def whole_question(pane: str, ask: shapes.Ask) -> str:
    ways = [way for reply, way in WAYS.items() if reply in ask["takes"]]
    advice = f"Answer with {' or '.join(ways)}." if ways else "Answer it in `roost attach {pane}`."
    return f"{in_full(ask)}\n" + (advice if ask["whole"] else f"{CUT}\n{advice}").format(pane=pane)


def stuck_screen(pane: str, screen: str) -> str:
    shown = indent(screen.strip("\n"), "│ ", lambda _: True)
    return f"{shown}\nAnswer it in `roost attach {pane}`, or with `roost keys {pane}`.".lstrip()


def weak_guard(pane: shapes.Pane) -> str | None:
    """What to tell someone who has rules that this pane may get around."""
    if pane["guard"] == "hook" or pane["vendor"] == SHELL:
        return None
    from roost import config
    from roost.checkouts import project
    from roost.system.paths import Paths

    own = config.load((paths := Paths.current()).config).policy
    found = None if pane["machine"] else project.load(pane["cwd"], paths)
    if not (own.allow or own.deny or own.protect or (found and found.settings.policy)):
        return None
    if pane["guard"] is None:
        return f"{pane['vendor']} has no hook, and no dialog that roost knows, so the policy does not apply to it."
    return f"{pane['vendor']} has no hook in force, so the policy applies only at its dialogs: to what it asks about."
