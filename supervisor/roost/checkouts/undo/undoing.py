"""Undo and redo. Each changes all its files or none, and what it replaces goes to the trash."""

import time
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from roost import shapes
from roost.checkouts import checks, diffs, queries, revisions, trash, wording
from roost.checkouts.changeset import Changeset
from roost.checkouts.diffs import ABSENT
from roost.checkouts.git import Git
from roost.checkouts.registry import Checkouts
from roost.checkouts.replacing import Replacement
from roost.checkouts.revisions import Whole
from roost.checkouts.rows import Checkpoint, Undo
from roost.checkouts.undo import planning, restoring
from roost.checkouts.undo.planning import Reversal, UndoPlan
from roost.errors import Conflict, RoostError
from roost.sandbox import launcher


@dataclass(frozen=True)
class UndoOptions:
    name: str  # by which the changeset was asked for
    author: int | None  # whose turns; None for anyone's
    turn: int | None  # this and the later ones; None for the last that changed files
    revision: str | None
    dry_run: bool
    force: bool


class UndoPart(NamedTuple):
    """What an undo or a redo does in one repository."""

    part: Changeset
    row: Undo
    plan: UndoPlan


async def undo(checkouts: Checkouts, changeset: Changeset, options: UndoOptions) -> shapes.Undone:
    db = changeset.db

    async def work() -> shapes.Undone:
        whole = await _at_rest(changeset)
        await _check_seen(changeset, options, whole)
        taken, steps, at = _turns_taken(changeset, options), [], time.time()
        for part, turns in taken.items():
            with part.named_in_errors():
                plan = await planning.plan(part.git(), whole.parts[part].now, [*map(Reversal.of_turn, turns)], "undo")
            row = Undo(
                changeset=part.id,
                root=part.root,
                at=at,
                turns=[each.turn for each in turns],
                old=plan.old,
                new=plan.new,
                files=diffs.paths(diffs.under(part.prefix, plan.files)),
                left_out=plan.left_out,
                pending="undo",
            )
            steps.append(UndoPart(part, row, plan))
        if options.dry_run:
            db.update(changeset.row, undo_shown=whole.id)
            done = _told(steps, [await _would_spare(step) for step in steps])
        else:
            with db.transaction():
                steps = [step._replace(row=db.insert(step.row)) for step in steps]
            done = await _carry_out(checkouts, changeset, steps)
        return {**done, "committed": any(map(planning.made_commits, taken.values())), "revision": whole.id}

    return await changeset.do_in_all(work)


async def redo(
    checkouts: Checkouts, changeset: Changeset, name: str, turns: Sequence[int] | None = None
) -> shapes.Undone:
    """With `turns`, only if those are what the last undo took back."""
    db = changeset.db

    async def work() -> shapes.Undone:
        whole, steps = await _at_rest(changeset), []
        if not (last := last_undo(changeset)):
            raise Conflict(f"{name} has no undo to take back.")
        if turns is not None and set(turns) != {turn for row in last.values() for turn in row.turns}:
            raise Conflict("That undo is not the last one, or has been taken back already.", "Nothing was changed.")
        for part, row in last.items():
            with part.named_in_errors():
                plan = await planning.plan(part.git(), whole.parts[part].now, [Reversal.of_undo(row)], "redo")
            steps.append(UndoPart(part, row, plan))
        with db.transaction():
            steps = [step._replace(row=db.update(step.row, pending="redo")) for step in steps]
        return {**await _carry_out(checkouts, changeset, steps), "revision": whole.id}

    return await changeset.do_in_all(work)


def last_undo(changeset: Changeset) -> dict[Changeset, Undo]:
    """The one that a redo would take back. It has a row in each repository that it changed, all with one time."""
    last = {part: row for part in changeset.parts for row in queries.undos(part.db, part.id) if not row.redone}
    return {part: row for part, row in last.items() if row.at == max(each.at for each in last.values())}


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


async def _at_rest(changeset: Changeset) -> Whole:
    """Nobody may be changing the checkouts: no agent, no landing, and no merge or rebase."""
    for part in changeset.parts:
        checkout = part.checkout
        checkout.check_not_landing()
        checkout.check_nobody_works()
        if what := await part.git().under_way(checkout.location):
            raise checkout.unfinished(what)
    return await revisions.of_all(changeset)


async def _check_seen(changeset: Changeset, options: UndoOptions, whole: Whole) -> None:
    """A dry run holds for the one undo that follows it."""
    if shown := changeset.row.undo_shown:
        changeset.db.update(changeset.row, undo_shown=None)
    seen = revisions.expected(options.revision, None if options.dry_run else shown)
    await revisions.check_unchanged(changeset, seen, whole, "Nothing was undone. Look again.")


def _turns_taken(changeset: Changeset, options: UndoOptions) -> dict[Changeset, list[Checkpoint]]:
    """Those to take back, the latest first, in each repository that they changed."""
    db, parts = changeset.db, changeset.parts
    if options.turn is not None:
        revisions.checkpoints_of(changeset, options.turn)
    last = (each.turn for part in parts for each in queries.not_undone(db, part.id, options.author, most=1))
    since = options.turn or max(last, default=0)
    taken = {part: turns for part in parts if (turns := queries.not_undone(db, part.id, options.author, since))}
    if not taken:
        which = f"turn from {options.turn} on" if options.turn else f"turn of {options.name}"
        raise Conflict(f"There is nothing to undo: no {which} has changed a file and not been undone.")
    for turns in taken.values():
        doubted = [
            replace(each, doubt=each.doubt or revisions.checkpoints_of(changeset, each.turn)[1]) for each in turns
        ]
        planning.check_undoable(doubted, options.name, force=options.force)
    return taken


async def _would_spare(step: UndoPart) -> list[str]:
    deleted = [each.path for each in step.plan.changes if each.mode == ABSENT]
    return sorted(await restoring.ignored(step.part.git(), deleted))


async def _carry_out(checkouts: Checkouts, changeset: Changeset, steps: Sequence[UndoPart]) -> shapes.Undone:
    db, undone = changeset.db, steps[0].row.pending == "undo"
    replacements = [_replacement(part, part.git().setting(ROOST_LAUNCH=_tag(row)), row) for part, row, _ in steps]
    spared, kept_at = [], {}
    try:
        for part in changeset.parts:
            await checks.cancel(part)
        async with AsyncExitStack() as guards:
            for (part, row, plan), replacement in zip(steps, replacements, strict=True):
                await guards.enter_async_context(replacement.guarding(plan.changes))
                spared.append(await restoring.restore(replacement.git, plan.changes, _private(part, row)))
            with db.transaction():
                for part, row, _ in steps:
                    db.update(row, pending=None, redone=not undone)
                    for kept in filter(None, (queries.of_turn(db, part.id, turn) for turn in row.turns)):
                        db.update(kept, undone=undone)
                changeset.tell("work.undone" if undone else "work.redone", turns=_turns(steps))
                for part in changeset.parts:
                    part.note(verdict=None)
    except Exception:
        for step in steps:
            with suppress(RoostError):  # the disk is full, and the next daemon finds nothing left to take back
                _give_up(step.part, step.row)
        raise
    for (part, *_), replacement in zip(steps, replacements, strict=True):
        if entry := await replacement.finish(part.services.paths, keep_all=True):
            kept_at[replacement.root.name] = entry
        with suppress(RoostError, OSError):  # it is done, whether or not it can be summed up
            await checkouts.sum_up(part, await part.snapshot())
    folder = trash.joined(changeset.services.paths, kept_at)
    return {**_told(steps, spared), "trash": str(folder) if folder else None}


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


def _turns(steps: Sequence[UndoPart]) -> list[int]:
    return sorted({turn for step in steps for turn in step.row.turns}, reverse=True)


def _told(steps: Sequence[UndoPart], spared: Sequence[Sequence[str]]) -> shapes.Undone:
    """`spared` has the files that each step left alone."""
    files, left_out = list[shapes.ChangedFile](), list[str]()
    for (part, _, plan), alone in zip(steps, spared, strict=True):
        files += diffs.under(part.prefix, [file for file in plan.files if file["path"] not in alone])
        left_out += [part.prefix + path for path in (*plan.left_out, *alone)]
    return shapes.Undone(turns=_turns(steps), files=files, left_out=left_out, committed=False, revision="", trash=None)
