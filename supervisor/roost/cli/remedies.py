"""The command for each remedy that the daemon offers for a pane."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.text import budget_holder

if TYPE_CHECKING:
    from roost import shapes

COMMANDS = {
    "resume": "roost resume {pane}",
    "retry": "roost queue {pane} --retry {prompt}",
    "cancel": "roost queue {pane} --cancel {prompt}",
    "go": "roost queue {pane} --go",
    "fix": "roost send {pane} --interrupt TEXT",
    "interrupt": "roost interrupt {pane}",
    "budget": "roost budget {holder} AMOUNT",
    "handoff": "roost handoff {pane} VENDOR",
    "screen": "roost attach {pane}",
    "stop": "roost stop {pane}",
}


def commands(pane: shapes.Pane) -> list[str]:
    prompt = pane["failed_prompt"] and pane["failed_prompt"]["id"]
    words = {"pane": pane["name"], "prompt": prompt, "holder": budget_holder(pane["name"], pane["hold"])}
    return [COMMANDS[each].format_map(words) for each in pane["actions"] if each in COMMANDS]
