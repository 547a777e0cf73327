"""Draws what a pane has changed, and what has become of that."""

from __future__ import annotations

from typing import TYPE_CHECKING

from roost.text import inert, pull_facts, verdict
from roost.ui import attention
from roost.ui.spans import Span, wrap
from roost.ui.theme import Theme

if TYPE_CHECKING:
    from roost.shapes import ChangedFile, Changes, Pane


def tally(changes: Changes | ChangedFile, theme: Theme) -> list[Span]:
    return [(f"+{changes['added']}", theme.done), (f" −{changes['removed']}", theme.failed)]


def work_rows(pane: Pane, cols: int, theme: Theme) -> list[tuple[list[Span], list[Span]]]:
    """For the sidebar: a pane's changes and its check, and what it conflicts with."""
    changes, check, conflicts = pane["changes"], pane["check"], pane["conflicts"]
    said = verdict(check, checking=pane["checking"])
    said = None if said == attention.mark(pane).word else said
    color = theme.working if not check else theme.done if check["passed"] else theme.failed
    left = [("  ", ""), *tally(changes, theme)] if changes and changes["files"] else []
    found = [(left, [(f" {said}", color)] if said else [])] if left or said else []
    if conflicts:
        found.append(([(f"  ! conflicts: {', '.join(conflicts)}", theme.asking)], []))
    if pull := pane["pr"]:
        bad = pull["why"] or pull["conflicts"] or pull["checks"] == "failed" or pull["review"] == "changes_requested"
        color = theme.done if pull["state"] == "merged" else theme.asking if bad else theme.muted
        said = f"#{pull['number']} {', '.join(pull_facts(pull))}" + (f" +{pull['others']}" if pull["others"] else "")
        lines = [*wrap(said, cols - 4, 2), *(wrap(f"! {inert(pull['why'])}", cols - 4, 2) if pull["why"] else ())]
        found += [([(f"  {text}", color)], []) for text in lines]
    for warning in pane["warnings"]:
        found += [([(f"  {text}", theme.asking)], []) for text in wrap(f"! {warning}".partition(",")[0], cols - 4, 2)]
    return found
