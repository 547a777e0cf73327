"""Undo and redo. Each is a merge with the files as they are now, so what others have changed since is kept."""

import time
from collections.abc import Sequence

from roost import shapes
from roost.errors import Conflict
from roost.panes.pane import Pane
from roost.panes.work.review import checkpoint_of, place_of
from roost.panes.work.workplace import Span
from roost.records import checkpoints
from roost.records.checkpoints import Checkpoint, Undo
from roost.work import diffs, merging, restoring
from roost.work.git import Git


async def undo(pane: Pane, turn: int | None, *, dry_run: bool, force: bool) -> shapes.Undone:
    place, db = await place_of(pane), pane.db

    async def work() -> shapes.Undone:
        place.check_at_rest()
        taken = _chosen(pane, turn, force)
        spans = [Span.between(each.closing, each.opening) for each in taken if each.opening and each.closing]
        if not dry_run:
            await pane.work.checker.cancel()
        git, span = await place.git(), await _replayed(pane, spans, "undo")
        files, turns = await diffs.files(git, span.old, span.new, span.left_out), [each.turn for each in taken]
        done = shapes.Undone(turns=turns, files=files, left_out=span.left_out, committed=any(map(_committed, taken)))
        if dry_run:
            return done
        paths = [path for file in files for path in (file["was"], file["path"]) if path]
        # The way back is on record before any file changes.
        db.insert(
            Undo(
                pane=pane.id,
                root=git.folder,
                at=time.time(),
                turns=turns,
                old=span.old,
                new=span.new,
                files=paths,
                left_out=span.left_out,
            )
        )
        return await _carry_out(pane, git, span, done, undone=True)

    return await pane.do(work)


async def redo(pane: Pane) -> shapes.Undone:
    place, db = await place_of(pane), pane.db

    async def work() -> shapes.Undone:
        place.check_at_rest()
        if not (undos := [each for each in checkpoints.undos(db, pane.id) if not each.redone]):
            raise Conflict(f"{pane.row.name} has no undo to take back.")
        last = undos[-1]
        await pane.work.checker.cancel()
        git, span = await place.git(), await _replayed(pane, [Span("", last.new, last.old, last.left_out)], "redo")
        files = await diffs.files(git, span.old, span.new, span.left_out)
        done = shapes.Undone(turns=last.turns, files=files, left_out=span.left_out, committed=False)
        done = await _carry_out(pane, git, span, done, undone=False)
        db.update(last, redone=True)
        return done

    return await pane.do(work)


def _chosen(pane: Pane, turn: int | None, force: bool) -> list[Checkpoint]:
    """The latest first."""
    if turn is not None:
        checkpoint_of(pane, turn)
    if not (taken := checkpoints.standing(pane.db, pane.id, turn or 0, most=1 if turn is None else -1)):
        which = f"turn of {pane.row.name}" if turn is None else f"turn from {turn} on"
        raise Conflict(f"There is nothing to undo: no {which} has changed a file and not been undone.")
    for each in taken:
        checkpoint_of(pane, each.turn)
        if each.root != pane.work.place.row.root:
            raise Conflict(f"Turn {each.turn} ran in another folder, {each.root}.")
        if each.doubt and not force:
            look = f"See `roost diff {pane.row.name} --turn {each.turn}`; --force takes all of that back."
            raise Conflict(f"Turn {each.turn} is not undone. {each.doubt}", look)
    return taken


def _committed(kept: Checkpoint) -> bool:
    return bool(kept.opening and kept.closing and kept.opening["head"] != kept.closing["head"])


async def _replayed(pane: Pane, spans: Sequence[Span], verb: str) -> Span:
    """From the files as they are, to what they would be with each of these changes."""
    git, now = await pane.work.place.git(), await pane.work.place.snapshot()
    tree, left_out = now["tree"], {*now["left_out"], *(path for span in spans for path in span.left_out)}
    for span in spans:
        tree, conflicts = await merging.replay(git, tree, span.old, span.new)
        if overlapping := [path for path in conflicts if path not in left_out]:
            raise Conflict(
                f"Cannot {verb}, as a later edit overlaps in: {diffs.listed(overlapping)}.", "Nothing was changed."
            )
    return Span("", now["tree"], tree, sorted(left_out))


async def _carry_out(pane: Pane, git: Git, span: Span, done: shapes.Undone, *, undone: bool) -> shapes.Undone:
    place, db = pane.work.place, pane.db
    try:
        spared = await restoring.restore(git, span.old, span.new, span.left_out)
    except OSError as error:
        raise Conflict(f"Not every file could be changed: {error}.", "Mend that, and try again.") from None
    with db.transaction():
        for turn in done["turns"]:
            if kept := checkpoints.of_turn(db, turn):
                db.update(kept, undone=undone)
        db.emit("work.undone" if undone else "work.redone", pane.id, turns=done["turns"])
        place.note(verdict=None)
    await place.sum_up(await place.snapshot())
    files = [file for file in done["files"] if file["path"] not in spared]
    return {**done, "files": files, "left_out": [*done["left_out"], *spared]}
