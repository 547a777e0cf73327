"""Landing a pane's work on its base: all or nothing, and one at a time for each repository."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from roost import shapes
from roost.errors import Conflict, Invalid, RoostError
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.work import conflicts
from roost.panes.work.review import place_of
from roost.records import checkpoints, worktrees
from roost.records.rows import Turn
from roost.records.worktrees import Landing, Worktree, landing_tag
from roost.system import processes
from roost.text import excerpt
from roost.work import diffs, furnishing, landing, merging
from roost.work.git import Git
from roost.work.project import Project

RECOVERY_LIMIT = 10  # seconds for each git command, while a new daemon's first requests wait

_landing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


async def land(pane: Pane, *, squash: bool, message: str | None, check: bool) -> shapes.Landing:
    place = await place_of(pane)
    if (tree := place.worktree) is None:
        raise Invalid(f"{pane.row.name} has no worktree to land.", "`roost new VENDOR --worktree BRANCH` makes one.")
    if message is not None and not message.strip():
        raise Invalid("The message is empty.")
    project = place.project()
    if check and project.settings.check and not project.trusted:
        raise project.distrust("its check cannot run before landing")

    async def hold() -> None:
        place.check_at_rest()
        pane.context.landing.add(pane.id)
        await pane.work.checker.cancel()

    await pane.do(hold)
    try:
        async with _landing[tree.repository]:
            return await _land(pane, tree, project if check and project.settings.check else None, message, squash)
    finally:
        pane.context.landing.discard(pane.id)
        pane.woken.set()


async def recover(fleet: Fleet) -> None:
    """Finish each landing that had passed its check when the last daemon died, and drop the others."""
    for row in worktrees.landings(fleet.db):
        git, said = Git(row.repository, limit=RECOVERY_LIMIT), f"Dropped a landing on {row.onto}; nothing had changed."
        await processes.end(await asyncio.to_thread(processes.tagged, landing_tag(row.path)), grace=2)
        try:
            await landing.remove_scratch(git, row)
            if row.decided:
                if await git.commit(f"refs/heads/{row.onto}") == row.old:
                    await landing.stage_written(git, row)
                await landing.move_base(git, row)
                said = f"Finished a landing on {row.onto}. {await landing.catch_up(git, row) or ''}".strip()
        except RoostError as error:
            said = f"Could not finish landing {row.result} on {row.onto}: {error}"
        fleet.db.delete(row)
        fleet.start_report["repaired"].append(said)


async def _land(
    pane: Pane, tree: Worktree, checked: Project | None, message: str | None, squash: bool
) -> shapes.Landing:
    place, db = pane.work.place, pane.db
    caller = await place.caller(landing_tag(tree.path))
    git = Git(tree.path, caller.env, caller.umask)
    onto = tree.onto or place.project().settings.base or await git.at(place.checkout.main).branch()
    if not onto or (old := await git.commit(f"refs/heads/{onto}")) is None:
        raise Conflict(f"There is no branch {onto or 'checked out'} to land on.")
    if await git.branch() == onto:
        raise Conflict(f"The worktree is on {onto} itself, so there is nothing to land.")
    tree = db.update(tree, onto=onto)
    told = shapes.Landing(
        landed=False,
        why=None,
        branch=tree.branch,
        base=onto,
        before=old,
        commit=None,
        conflicts=[],
        check=None,
        note=None,
    )
    wanted = message or _subject(pane, tree, None if squash else await git.commit("HEAD"))
    head, work, result, clashes = await landing.prepare(git, place.checkout, onto, old, wanted, squash=squash)
    if clashes:
        await place.sum_up(await place.snapshot())
        return {**told, "why": f"It conflicts with {onto} in: {diffs.listed(clashes)}.", "conflicts": clashes}
    row = Landing(repository=tree.repository, path=tree.path, onto=onto, old=old, head=head, work=work, result=result)
    await landing.check_room(git, row)
    row = db.insert(row)
    try:
        if checked:
            told["check"] = verdict = await _check(pane, git, row, checked)
            if not verdict["passed"]:
                return {**told, "why": f"The check failed{f' with {onto} merged in' * bool(verdict['merged_with'])}."}
        if checkpoints.running_in(db, tree.path):
            raise Conflict("A turn began during the landing, so nothing was changed.")
        db.update(row, decided=True)
        await db.flush()
        await landing.move_base(git, row)
        told["note"] = await landing.catch_up(git, row)
    finally:
        db.delete(row)
    with suppress(RoostError):
        pane.amend("work.landed", {"base": onto, "before": old, "commit": result})
        await _afterwards(pane, git, row)
    return {**told, "landed": True, "commit": result}


async def _check(pane: Pane, git: Git, row: Landing, project: Project) -> shapes.Check:
    place, checker = pane.work.place, pane.work.checker
    if await git.tree(row.work) == await git.tree(row.result):
        verdict = await checker.run(project, row.path, landing_tag(row.path))
    else:
        try:
            folder = landing.scratch(row)
            await git.do("check out the result", "worktree", "add", "--quiet", "--detach", folder, row.result)
            await furnishing.furnish(git.at(folder), project)
            verdict = {**await checker.run(project, folder, landing_tag(row.path)), "merged_with": row.onto}
        finally:
            await landing.remove_scratch(git, row)
    place.note("check.ended", verdict=verdict)
    return verdict


async def _afterwards(pane: Pane, git: Git, row: Landing) -> None:
    place, db = pane.work.place, pane.db
    holder = await landing.holder(git, row.onto) or ""
    for kept in checkpoints.running_in(db, holder):
        db.update(kept, doubt=f"The work of {pane.row.name} landed in the same folder meanwhile.")
    for there in checkpoints.workplaces(db, holder):  # what landed is no work of the panes that it landed among
        if origin := there.origin:
            moved = await merging.replay(
                await place.git(), origin["tree"], *[await git.tree(c) for c in (row.old, row.result)]
            )
            db.update(there, origin=origin if moved.conflicts else {**origin, "tree": moved.tree})
    await place.sum_up(await place.snapshot())
    others = [tree for tree in worktrees.of_repository(db, row.repository) if tree.ready and tree.path != row.path]
    await conflicts.foresee(db, await place.git(), others, base_only=True)


def _subject(pane: Pane, tree: Worktree, head: str | None) -> str:
    """The prompt that began the work which is not yet committed."""
    for kept in reversed(checkpoints.standing(pane.db, pane.id)):
        if kept.closing and head in (None, kept.closing["head"]):
            return excerpt(pane.db.get(Turn, kept.turn).prompt.strip().partition("\n")[0], 72) or tree.branch
    return f"Work on {tree.branch}"
