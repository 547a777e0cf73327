"""What the review view has on show, and what it says about that."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from roost.client import Client
from roost.text import excerpt, moment, moved_bases, plural, pull_state, tally, verdict, why_not_landed
from roost.ui.diff_lines import Line, lines_of

if TYPE_CHECKING:
    from roost.shapes import Diff, Pane, Turn, WorkStatus

CANCELLABLE = ("queued", "preparing", "checking")
NO_STATUS: WorkStatus = {"landing": None, "overtaken": False, "redo": [], "redo_files": [], "base_conflicts": []}


class Page(NamedTuple):
    turns: list[Turn]  # those that changed files
    turn: Turn | None  # None for all the work
    diff: Diff
    lines: list[Line]


def fetch(client: Client, name: str, turn: int | None) -> Page:
    turns = [each for each in client.each_turn(name) if each["changes"] and each["changes"]["files"]]
    diff = client.diff(name, turn, hunks=True)
    return Page(turns, next((each for each in turns if each["id"] == turn), None), diff, list(lines_of(diff)))


def title(page: Page, pane: Pane) -> str:
    files, turn = page.diff["files"], page.turn
    added, removed = sum(file["added"] for file in files), sum(file["removed"] for file in files)
    scope = f"turn {turn['id']} ({page.turns.index(turn) + 1} of {len(page.turns)})" if turn else "all its work"
    check = verdict(turn["check"]) if turn else verdict(pane["check"], checking=pane["checking"])
    size = tally({"files": len(files), "added": added, "removed": removed})
    last = "undone" if turn and turn["undone"] else (page.diff["revision"] or "")[:7]
    return " · ".join(filter(None, (f"Review {pane['name']}", scope, size, check, last)))


def notes(page: Page, pane: Pane, work: WorkStatus) -> Iterator[Line]:
    diff, turn = page.diff, page.turn
    check = turn["check"] if turn else pane["check"]
    failure = [f"$ {check['command']}", *check["output"].split("\n")[-12:]] if check and not check["passed"] else []
    mend = " f hands that to the agent." if work["base_conflicts"] and not failure else ""
    undone = f"Turn {', '.join(map(str, work['redo']))} was undone, in {excerpt(', '.join(work['redo_files']), 100)}."
    said = [
        (turn and f"› {excerpt(turn['prompt'], 300)}", ""),
        *((warning, "asking") for warning in pane["warnings"]),
        (not turn and (pull := pane["pr"]) and f"{pull_state(pull)}: {pull['url']}", "muted"),
        (not turn and (pull := pane["pr"]) and pull["why"], "asking"),
        (diff["doubt"], "asking"),
        (not turn and pane["conflicts"] and f"It conflicts with {', '.join(pane['conflicts'])}.{mend}", "asking"),
        (work["redo"] and f"{undone} r brings it back.", "working"),
        (work["overtaken"] and landing(work)[0], "muted"),
        (
            diff["left_out"] and f"Left out, as too large, unreadable or a repository: {', '.join(diff['left_out'])}",
            "asking",
        ),
        (not diff["whole"] and "The diff is too long, and is cut.", "asking"),
        *((text, "failed") for text in failure),
        (not diff["files"] and "No changes.", "muted"),
    ]
    return (Line("note", str(text), role=role) for text, role in said if text)


def landing(work: WorkStatus) -> tuple[str, str]:
    """Its phase or its result, and the colour for that."""
    if (last := work["landing"]) is None:
        return "", ""
    base, phase = last["base"], last["phase"]
    if last["ended_at"] is None:
        return f"Landing on {base}: {phase}…{' x cancels it.' if phase in CANCELLABLE else ''}", "working"
    if work["overtaken"]:
        outcome = f"went onto {base}." if last["landed"] else f"did not land. {last['why']}"
        return f"At {moment(last['ended_at'])}, an earlier revision {outcome}", "muted"
    if last["landed"]:
        size = plural(len(last["files"]), "file")
        moved = [f"{each['base']} in {each['path']}, which was at {each['before'][:10]}" for each in moved_bases(last)]
        where = ", and on ".join(moved) or f"{base}, which was at {last['before'][:10]}"
        return f"Landed on {where}: {size}. {last['note'] or ''}", "done"
    mendable = last["conflicts"] or (last["check"] and not last["check"]["passed"])
    return f"{why_not_landed(last)}{' f hands it to the agent.' if mendable else ''}", "failed"
