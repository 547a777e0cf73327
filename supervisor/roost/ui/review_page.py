"""What the review view has on show, and what it says about that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from roost.text import excerpt, tally, verdict
from roost.ui.patch import Line

if TYPE_CHECKING:
    from roost.shapes import Diff, Landing, Pane, Turn


class Page(NamedTuple):
    turns: list[Turn]  # those that changed files
    turn: Turn | None  # None for all the work
    diff: Diff
    lines: list[Line]
    landing: Landing | None  # the one that was under way


def title(page: Page, pane: Pane) -> str:
    files, turn = page.diff["files"], page.turn
    added, removed = sum(file["added"] for file in files), sum(file["removed"] for file in files)
    scope = f"turn {turn['id']} ({page.turns.index(turn) + 1} of {len(page.turns)})" if turn else "all its work"
    check = verdict(turn["check"]) if turn else verdict(pane["check"], checking=pane["checking"])
    size = tally({"files": len(files), "added": added, "removed": removed})
    last = "undone" if turn and turn["undone"] else (page.diff["revision"] or "")[:7]
    return " · ".join(filter(None, (f"Review {pane['name']}", scope, size, check, last)))


def notes(page: Page, pane: Pane) -> Iterator[Line]:
    diff, turn = page.diff, page.turn
    check = turn["check"] if turn else pane["check"]
    failure = [f"$ {check['command']}", *check["output"].split("\n")[-12:]] if check and not check["passed"] else []
    said = [
        (turn and f"› {excerpt(turn['prompt'], 300)}", ""),
        *((warning, "asking") for warning in pane["warnings"]),
        (diff["doubt"], "asking"),
        (not turn and pane["conflicts"] and f"It conflicts with {', '.join(pane['conflicts'])}.", "asking"),
        (
            diff["left_out"] and f"Left out, as too large, unreadable or a repository: {', '.join(diff['left_out'])}",
            "asking",
        ),
        (not diff["whole"] and "The diff is too long, and is cut.", "asking"),
        *((text, "failed") for text in failure),
        (not diff["files"] and "No changes.", "muted"),
    ]
    return (Line("note", str(text), role=role) for text, role in said if text)
