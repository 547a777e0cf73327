"""How a pane's work reads in a table."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from roost.cli.output import note
from roost.text import pull_state, tally, verdict

if TYPE_CHECKING:
    from roost import shapes


def work_cells(pane: shapes.Pane) -> tuple[str, str | None, str | None]:
    """Its project, branch and changes."""
    from roost.checkouts.location import locate

    checkout = None if pane["machine"] else locate(pane["cwd"])
    project = pane["project"].rstrip("/").rpartition("/")[2] or "/"
    return project, (checkout.branch if checkout else None) or pane["branch"], changes_cell(pane["changes"])


def work_notes(pane: shapes.Pane) -> list[str | None]:
    check, conflicts = verdict(pane["check"], checking=pane["checking"]), pane["conflicts"]
    return [
        (task := pane["task"]) and f"Its task is {task['state']}.",
        (pull := pane["pr"]) and f"{pull_state(pull)}. {pull['why'] or ''}".strip(),
        "Not yet seen." if pane["unseen"] else None,
        check and f"{check.capitalize()}.",
        f"Landing: {pane['landing']}." if pane["landing"] else None,
        f"Conflicts with {', '.join(conflicts)}." if conflicts else None,
        *pane["warnings"],
    ]


def note_warnings(panes: Iterable[shapes.Pane]) -> None:
    for warning in dict.fromkeys(each for pane in panes for each in pane["warnings"]):
        note(warning)


def work_fields(pane: shapes.Pane) -> dict[str, object]:
    check = verdict(pane["check"])
    return {
        "changes": changes_cell(pane["changes"]),
        "check": check and check.removeprefix("check "),
        "conflicts": ", ".join(pane["conflicts"]) or None,
        "pr": (pull := pane["pr"]) and f"{pull_state(pull)}: {pull['url']} {pull['why'] or ''}".strip(),
    }


def turn_cell(turn: shapes.Turn) -> str | None:
    marks = (verdict(turn["check"]), "in doubt" if turn["doubt"] else None, "undone" if turn["undone"] else None)
    changes = changes_cell(turn["changes"])
    return changes and ", ".join([changes, *(mark for mark in marks if mark)])


def changes_cell(changes: shapes.Changes | None) -> str | None:
    return tally(changes) if changes and changes["files"] else None
