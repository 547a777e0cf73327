"""Telling an agent what to change in its work."""

from typing import Literal

from roost import shapes
from roost.catalog import SHELL
from roost.checkouts import checks, wording
from roost.checkouts.changeset import Changeset
from roost.checkouts.landing import resolving
from roost.errors import Conflict
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.review.subjects import Subject


async def fix(fleet: Fleet, subject: Subject, what: Literal["check", "conflicts"]) -> shapes.Prompt:
    pane, text = agent_of(subject), await problem(subject.changeset, subject.name, what)
    first = what == "check" and pane.view()["actions"] == ["fix", "go"]  # or it would wait with what that check holds
    return (await messages.send(fleet, [pane], {"text": text, "interrupt": first}))[0]


async def problem(changeset: Changeset, name: str, what: Literal["check", "conflicts"]) -> str:
    """The words for its agent. If the problem comes from the base, roost first starts to merge that in."""
    if what == "conflicts":
        for part in changeset.parts:
            await checks.cancel(part)
        return wording.conflicts(*await resolving.merge_conflicting(changeset, name))
    verdicts = (part.row.verdict for part in changeset.parts)
    if (verdict := next((each for each in verdicts if each and not each["passed"]), None)) is None:
        raise Conflict(f"{name} has no failed check.")
    for part in changeset.parts if verdict["merged_with"] else ():
        await resolving.merge_base(part)
    return wording.failed_check(verdict)


def agent_of(subject: Subject) -> Pane:
    if subject.pane is None:
        fix = f"`roost new VENDOR --worktree {subject.name}` starts one there."
        raise Conflict(f"{subject.name} has no agent to tell.", fix)
    if subject.pane.view()["vendor"] == SHELL:
        raise Conflict(f"{subject.name} has no agent to tell.", "A shell would run the text.")
    return subject.pane
