"""Looking at a pane's work, and telling its agent what to change."""

from collections.abc import Sequence
from typing import Literal

from roost import shapes
from roost.catalog import SHELL
from roost.errors import Conflict, Invalid, NotFound
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.panes.work import conflicts
from roost.panes.work.workplace import Place, Span
from roost.records import checkpoints
from roost.records.checkpoints import Checkpoint
from roost.records.rows import PaneRow, Turn
from roost.work import diffs, running, snapshots, wording

EXEC_LIMIT, EXEC_OUTPUT = 3600, 1 << 20  # seconds, and bytes


async def place_of(pane: Pane) -> Place:
    """Once the turns that have ended are on record. The folder may have become a repository since the last one."""
    await pane.catch_up()
    place = pane.work.place
    if str(place.checkout.root) != place.row.root:  # this is also what refuses a folder that is in none
        place.move_to(place.row.folder)
    return place


def checkpoint_of(pane: Pane, turn: int) -> Checkpoint:
    name, row = pane.row.name, pane.db.find(Turn, turn)
    if row is None or row.pane != pane.id:
        raise NotFound(f"{name} has no turn {turn}.", f"`roost turns {name}` lists them.")
    if (kept := checkpoints.of_turn(pane.db, turn)) and kept.opening and (kept.closing or not kept.ended_at):
        return kept
    raise Conflict(f"Turn {turn} has no checkpoints. They have expired, or were never taken.")


async def diff(pane: Pane, turn: int | None = None, *, patch: bool = True) -> shapes.Diff:
    place = await place_of(pane)
    git = await place.git()
    if turn is None:
        now = await place.snapshot()
        span, doubt = await place.whole(now), _shared(pane)
    else:
        kept = checkpoint_of(pane, turn)
        assert kept.opening
        span, doubt = Span.between(kept.opening, kept.closing or await place.snapshot()), kept.doubt
    files = await diffs.files(git, span.old, span.new, span.left_out)
    text, whole = await diffs.patch(git, span.old, span.new, span.left_out) if patch and files else ("", True)
    if turn is None:
        place.note(changes=diffs.total(files))
    return shapes.Diff(base=span.base, files=files, patch=text, whole=whole, left_out=span.left_out, doubt=doubt)


async def check(pane: Pane) -> shapes.Check:
    await place_of(pane)
    return await pane.work.checker.now()


async def run(pane: Pane, command: Sequence[str]) -> shapes.Ran:
    await pane.catch_up()
    caller = await pane.work.place.caller()
    return await running.run(command, pane.row.cwd, caller.env, caller.umask, EXEC_LIMIT, EXEC_OUTPUT)


async def comment(fleet: Fleet, pane: Pane, comments: Sequence[shapes.Comment], key: str | None) -> shapes.Prompt:
    if not all(each["text"].strip() for each in comments):
        raise Invalid("A comment is empty.")
    return await _tell(fleet, pane, wording.review(comments), key)


async def fix(fleet: Fleet, pane: Pane, what: Literal["check", "conflicts"]) -> shapes.Prompt:
    place = await place_of(pane)
    if what == "check":
        if (verdict := place.row.verdict) is None or verdict["passed"]:
            raise Conflict(f"{pane.row.name} has no failed check.")
        return await _tell(fleet, pane, wording.failed_check(verdict))
    git, now, tree = await place.git(), await place.snapshot(), place.worktree
    files = tree and await conflicts.with_base(git, tree, await snapshots.as_commit(git, now["tree"], now["head"]))
    if not (tree and tree.onto and files):
        raise Conflict(f"The work of {pane.row.name} has no conflict with its base.")
    return await _tell(fleet, pane, wording.conflicts(tree.onto, files))


async def _tell(fleet: Fleet, pane: Pane, text: str, key: str | None = None) -> shapes.Prompt:
    if pane.view()["vendor"] == SHELL:
        raise Conflict(f"{pane.row.name} has no agent to tell.", "A shell would run the text.")
    return (await messages.send(fleet, [pane], {"text": text, "key": key}))[0]


def _shared(pane: Pane) -> str | None:
    places = checkpoints.workplaces(pane.db, pane.work.place.row.root)
    busy = [each.pane for each in places if each.pane != pane.id and checkpoints.standing(pane.db, each.pane, most=1)]
    names = ", ".join(pane.db.get(PaneRow, each).name for each in busy)
    return f"The folder is shared with {names}, whose work shows here too." if names else None
