"""Undo and redo. Each changes all its files or none, and what it replaces goes to the trash."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from roost import shapes
from roost.checkouts import checks, diffs, queries, revisions, wording
from roost.checkouts.changeset import Changeset
from roost.checkouts.diffs import ABSENT
from roost.checkouts.git import Git
from roost.checkouts.registry import Checkouts
from roost.checkouts.replacing import Replacement
from roost.checkouts.revisions import Revision
from roost.checkouts.rows import Undo
from roost.checkouts.undo import planning, restoring
from roost.checkouts.undo.planning import Plan, Reversal
from roost.errors import Conflict, RoostError
from roost.sandbox import launcher


@dataclass(frozen=True)
class Wish:
    name: str  # by which the changeset was asked for
    author: int | None  # whose turns; None for anyone's
    turn: int | None  # this and the later ones; None for the last that changed files
    revision: str | None
    dry_run: bool
    force: bool


async def undo(checkouts: Checkouts, changeset: Changeset, wish: Wish) -> shapes.Undone:
    db = changeset.db

    async def work() -> shapes.Undone:
        revision = await _at_rest(changeset)
        await _check_seen(changeset, wish, revision)
        if wish.turn is not None:
            revisions.checkpoints_of(changeset, wish.turn)
        if not (taken := queries.standing(db, changeset.id, wish.author, wish.turn or 0, -1 if wish.turn else 1)):
            which = f"turn from {wish.turn} on" if wish.turn else f"turn of {wish.name}"
            raise Conflict(f"There is nothing to undo: no {which} has changed a file and not been undone.")
        planning.check_undoable(taken, wish.name, force=wish.force)
        plan = await planning.plan(changeset.git(), revision.now, [Reversal.of_turn(each) for each in taken], "undo")
        turns, committed = [each.turn for each in taken], planning.made_commits(taken)
        if wish.dry_run:
            db.update(changeset.row, undo_shown=revision.id)
            spared = await restoring.ignored(changeset.git(), [c.path for c in plan.changes if c.mode == ABSENT])
            return {**_told(plan, turns, sorted(spared)), "committed": committed, "revision": revision.id}
        row = Undo(
            changeset=changeset.id,
            root=changeset.root,
            at=time.time(),
            turns=turns,
            old=plan.old,
            new=plan.new,
            files=diffs.paths(plan.files),
            left_out=plan.left_out,
            pending="undo",
        )
        done = await _carry_out(checkouts, changeset, db.insert(row), plan)
        return {**done, "committed": committed, "revision": revision.id}

    return await changeset.checkout.do(work)


async def redo(
    checkouts: Checkouts, changeset: Changeset, name: str, turns: Sequence[int] | None = None
) -> shapes.Undone:
    """With `turns`, only if those are what the last undo took back."""

    async def work() -> shapes.Undone:
        revision = await _at_rest(changeset)
        if not (undos := [each for each in queries.undos(changeset.db, changeset.id) if not each.redone]):
            raise Conflict(f"{name} has no undo to take back.")
        if turns is not None and set(turns) != set(undos[-1].turns):
            raise Conflict("That undo is not the last one, or has been taken back already.", "Nothing was changed.")
        plan = await planning.plan(changeset.git(), revision.now, [Reversal.of_undo(undos[-1])], "redo")
        done = await _carry_out(checkouts, changeset, changeset.db.update(undos[-1], pending="redo"), plan)
        return {**done, "revision": revision.id}

    return await changeset.checkout.do(work)


async def recover(checkouts: Checkouts) -> list[str]:
    """Take back each undo or redo that the last daemon did not finish. Returns what it did."""
    said = []
    for row in queries.pending_undos(checkouts.db):
        changeset = checkouts.changeset(row.changeset)
        try:
            await launcher.end_tagged(_tag(row))
            await changeset.checkout.do(_replacement(changeset, changeset.git(), row).take_back)
            _give_up(changeset, row)
            said.append(f"Took back the half-done {row.pending} in {row.root}.")
        except RoostError as error:
            said.append(f"Could not take back the half-done {row.pending} in {row.root}: {error}")
    return said


def news(changeset: Changeset) -> list[str]:
    """What its agent has yet to be told."""
    undos = (each for each in queries.undos(changeset.db, changeset.id) if each.told == each.redone)
    return [wording.restored(each.files, undone=not each.redone) for each in undos]


def hear_prompt(changeset: Changeset, prompt: str) -> None:
    for each in queries.undos(changeset.db, changeset.id) if wording.NOTE in prompt else ():
        changeset.db.update(each, told=not each.redone)


async def _at_rest(changeset: Changeset) -> Revision:
    """Nobody may be changing the checkout: no agent, no landing, and no merge or rebase."""
    checkout = changeset.checkout
    checkout.check_not_landing()
    checkout.check_nobody_works()
    if what := await changeset.git().under_way(checkout.location):
        raise checkout.unfinished(what)
    return await revisions.present(changeset)


async def _check_seen(changeset: Changeset, wish: Wish, revision: Revision) -> None:
    """A dry run holds for the one undo that follows it."""
    if shown := changeset.row.undo_shown:
        changeset.db.update(changeset.row, undo_shown=None)
    seen = revisions.expected(wish.revision, None if wish.dry_run else shown)
    await revisions.check_unchanged(
        changeset, seen, revisions.Whole(revision.id, {changeset: revision}), "Nothing was undone. Look again."
    )


async def _carry_out(checkouts: Checkouts, changeset: Changeset, row: Undo, plan: Plan) -> shapes.Undone:
    db, undone = changeset.db, row.pending == "undo"
    git = changeset.git().setting(ROOST_LAUNCH=_tag(row))
    replacement = _replacement(changeset, git, row)
    try:
        await checks.cancel(changeset)
        async with replacement.guarding(plan.changes):
            spared = await restoring.restore(git, plan.changes, _private(changeset, row))
            with db.transaction():
                db.update(row, pending=None, redone=not undone)
                for turn in row.turns:
                    if kept := queries.of_turn(db, changeset.id, turn):
                        db.update(kept, undone=undone)
                changeset.tell("work.undone" if undone else "work.redone", turns=row.turns)
                changeset.note(verdict=None)
    except Exception:
        with suppress(RoostError):  # the disk is full, and the next daemon finds that nothing is left to take back
            _give_up(changeset, row)
        raise
    kept_at = await replacement.finish(changeset.services.paths, keep_all=True)
    with suppress(RoostError, OSError):  # it is done, whether or not it can be summed up
        await checkouts.sum_up(changeset, await changeset.snapshot())
    return {**_told(plan, row.turns, spared), "trash": str(kept_at) if kept_at else None}


def _private(changeset: Changeset, row: Undo) -> set[str]:
    """The files that were their owner's alone in the state that comes back."""
    kept = filter(None, (queries.of_turn(changeset.db, changeset.id, turn) for turn in row.turns))
    states = (each.opening if row.pending == "undo" else each.closing for each in kept)
    return {path for state in states if state for path in state.get("private", ())}


def _give_up(changeset: Changeset, row: Undo) -> None:
    if row.pending == "undo":
        changeset.db.delete(row)
    else:
        changeset.db.update(row, pending=None)


def _replacement(changeset: Changeset, git: Git, row: Undo) -> Replacement:
    return Replacement(git, changeset.checkout.location, f"{row.pending}-{row.id}")


def _tag(row: Undo) -> str:
    return f"undo:{row.root}"


def _told(plan: Plan, turns: list[int], spared: Sequence[str]) -> shapes.Undone:
    files = [file for file in plan.files if file["path"] not in spared]
    left_out = [*plan.left_out, *spared]
    return shapes.Undone(turns=turns, files=files, left_out=left_out, committed=False, revision="", trash=None)
