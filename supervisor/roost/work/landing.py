"""The steps of a landing. Until `move_base` nothing that a person sees has changed, and from there on each step can
be run again after a crash."""

import asyncio
import os
import shutil
from typing import NamedTuple

from roost.errors import Conflict
from roost.records.worktrees import Landing
from roost.work import commits, diffs, merging, snapshots
from roost.work.checkout import Checkout, locate
from roost.work.git import Git, GitFailed, fields, joined


class Prepared(NamedTuple):
    head: str
    work: str
    result: str
    conflicts: list[str]  # if there are any, no commit has been made


async def prepare(git: Git, checkout: Checkout, onto: str, old: str, message: str, *, squash: bool) -> Prepared:
    """Make the commit that the base is to move to from `old`."""
    head = await git.do("read the branch", "rev-parse", "--verify", "HEAD")
    tree, committed = await commits.everything(git, checkout), await git.tree(head)
    merged = await merging.merge(git, old, await snapshots.as_commit(git, tree, head))
    if merged.conflicts:
        return Prepared(head, head, old, merged.conflicts)
    if merged.tree == await git.tree(old):
        raise Conflict(f"There is nothing to land: {onto} has all of this work.")
    work = head
    if tree != committed:
        work = await commits.commit(git, await commits.everything(git, checkout, hooks=True), [head], message)
        merged = await merging.merge(git, old, work)  # a hook may have changed files
    if merged.conflicts or (await git.contains(work, old) and (head == old or not squash)):
        return Prepared(head, work, work, merged.conflicts)
    if squash or await git.contains(old, head):  # with no commits of its own, it needs no merge commit
        return Prepared(head, work, await commits.commit(git, merged.tree, [old], message), [])
    subject = f"Merge branch '{await git.branch() or head[:12]}' into {onto}"
    return Prepared(head, work, await commits.commit(git, merged.tree, [old, work], subject), [])


async def holder(git: Git, onto: str) -> str | None:
    """The folder where the base is checked out."""
    listed = await git.worktrees()
    return next((path for path in listed if f"branch refs/heads/{onto}" in listed[path] and os.path.isdir(path)), None)


async def check_room(git: Git, landing: Landing) -> None:
    """Say now, rather than after a long check, that the base's checkout cannot take the work."""
    folder = await holder(git, landing.onto)
    if (checkout := locate(folder or landing.repository)) and (what := checkout.unfinished):
        raise Conflict(f"A {what} is under way in {checkout.root}.", "Finish it, or abort it.")
    if folder and (both := {*await snapshots.uncommitted(git.at(folder))} & await _changed(git, landing)):
        raise Conflict(
            f"Landing would overwrite uncommitted work in {folder}: {diffs.listed(sorted(both))}.",
            "Commit or stash that first. Nothing was changed.",
        )


async def move_base(git: Git, landing: Landing) -> None:
    ref, step = f"refs/heads/{landing.onto}", f"move {landing.onto}"
    if await git.contains(ref, landing.result):
        return
    if await git.commit(ref) != landing.old:
        raise Conflict(f"{landing.onto} moved during the landing, so nothing was changed.", "Land again.")
    if folder := await holder(git, landing.onto):
        safely = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures")
        merging_in = git.at(folder).setting(GIT_REFLOG_ACTION="roost land")
        try:
            await merging_in.do(step, "merge", "--quiet", *safely, landing.result)
        except GitFailed:
            if not await git.contains(ref, landing.result):  # git writes the files first, and the branch may be locked
                await merging_in.maybe("read-tree", "-m", "-u", landing.result, landing.old)
                raise
    else:
        await git.do(step, "update-ref", "-m", "roost land", ref, landing.result, landing.old)


async def stage_written(git: Git, landing: Landing) -> None:
    """A git that was killed may have written some of the files, which the next would take for the user's own edits."""
    if (folder := await holder(git, landing.onto)) and (checkout := locate(folder)):
        there, step = git.at(folder), "take up the landing"
        now = await commits.everything(there, checkout)
        differing = fields(await git.do(step, "diff-tree", "-r", "-z", "--name-only", now, landing.result))
        written = await _changed(git, landing) - {*differing}
        await there.do(step, "update-index", "--add", "--remove", "-z", "--stdin", given=joined(written))


async def catch_up(git: Git, landing: Landing) -> str | None:
    """Bring the worktree to what landed, keeping any edit made since. Returns what is left to do by hand."""
    there, step = git.at(landing.path).setting(GIT_REFLOG_ACTION="roost land"), "update the worktree"
    try:
        if await there.commit("HEAD") == landing.head != landing.work:
            await there.do(step, "reset", "--quiet", "--mixed", "--refresh", landing.work)
        if await there.commit("HEAD") == landing.work != landing.result:
            await there.do(step, "reset", "--quiet", "--keep", landing.result)
    except GitFailed as error:
        return f"{error} Merge {landing.onto} into it by hand."
    return None


def scratch(landing: Landing) -> str:
    """Where the check runs on a result that differs from the worktree's files. No branch's folder has such a name."""
    return f"{landing.path}..landing"


async def remove_scratch(git: Git, landing: Landing) -> None:
    await asyncio.to_thread(shutil.rmtree, scratch(landing), ignore_errors=True)
    await git.maybe("worktree", "remove", "--force", "--force", scratch(landing))


async def _changed(git: Git, landing: Landing) -> set[str]:
    return {
        *fields(await git.do("list the changes", "diff-tree", "-r", "-z", "--name-only", landing.old, landing.result))
    }
