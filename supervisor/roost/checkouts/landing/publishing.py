"""Moving the base to a landing's result, and then the worktree. After a crash, each step can be run again."""

import os
from collections.abc import Sequence
from contextlib import suppress

from roost.checkouts import commits, diffs, snapshots, submodules
from roost.checkouts.checkout import Checkout
from roost.checkouts.diffs import Change
from roost.checkouts.git import Git, GitFailed, fields, joined, literal
from roost.checkouts.location import locate
from roost.checkouts.replacing import Replacement
from roost.checkouts.rows import Landing
from roost.errors import Conflict, RoostError

MOST_NAMED = 200  # paths on one command line
SAFELY = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures", "--no-stat")


class BaseMoved(Exception):
    pass


async def holder(git: Git, onto: str) -> str | None:
    """The folder where the base is checked out."""
    listed = await git.worktrees()
    return next((path for path in listed if f"branch refs/heads/{onto}" in listed[path] and os.path.isdir(path)), None)


async def check_room(git: Git, row: Landing, folder: str | None, changes: Sequence[Change]) -> None:
    """Whether the base's checkout can take the work. In a rebase, no checkout has the base."""
    if (location := locate(folder or row.repository)) and (what := await git.at(location.root).under_way(location)):
        raise Conflict(f"A {what} is under way in {location.root}.", "Finish it, or abort it.")
    if folder:
        paths = {each.path for each in changes if submodules.MODE not in (each.old_mode, each.mode)}
        status = await snapshots.status_of(git.at(folder), *(literal(paths) if len(paths) <= MOST_NAMED else ()))
        if both := paths.intersection(status.paths):
            raise Conflict(
                f"Landing would overwrite uncommitted work in {folder}: {diffs.listed(sorted(both))}.",
                "Commit or stash that first. Nothing was changed.",
            )


async def move_branch(git: Git, row: Landing, result: str) -> None:
    """For a base that is checked out nowhere."""
    ref = f"refs/heads/{row.onto}"
    if not await _has_moved(git, row, result):
        await check_room(git, row, None, ())
        await git.do(f"move {row.onto}", "update-ref", "-m", "roost land", ref, result, row.old)


async def move_checkout(git: Git, checkout: Checkout, row: Landing, result: str) -> str | None:
    """For a base that is checked out. Its branch and all its files move, or none. Returns what the user should know."""
    there = git.at(checkout.root).setting(GIT_REFLOG_ACTION="roost land")
    replacement = Replacement(there, checkout.location, f"landing-{row.id}")
    changes = await diffs.changes(git, row.old, result)
    if await git.contains(f"refs/heads/{row.onto}", result):
        return await _finish(checkout, replacement)
    if replacement.is_begun:
        await replacement.take_back()
        await _unstage(there, row.old, result, changes)
    await _has_moved(git, row, result)
    if await there.branch() != row.onto:
        raise BaseMoved
    try:
        async with replacement.guarding(changes):
            try:
                await there.do(f"move {row.onto}", "merge", "--quiet", *SAFELY, result)
            except RoostError:
                if not await git.contains(f"refs/heads/{row.onto}", result):  # a hook may fail once it has moved
                    raise
    except GitFailed:
        await _unstage(there, row.old, result, changes)  # git writes the index first, and the branch may be locked
        raise
    return await _finish(checkout, replacement)


async def catch_up(git: Git, checkout: Checkout, row: Landing, work: str, result: str) -> str | None:
    """Bring the worktree to what landed, keeping any edit made since. Returns what the user should know."""
    there, step = git.at(row.path).setting(GIT_REFLOG_ACTION="roost land"), "update the worktree"
    replacement, location = Replacement(there, checkout.location, f"landing-{row.id}"), checkout.location
    head = await there.commit("HEAD")
    if head not in (row.head, work, result) or await there.branch() != row.branch:
        raise Conflict("The worktree has moved on meanwhile.")
    changes = await diffs.changes(git, work, result) if head != result else []
    if head == row.head and (checkout.snapshots.half_staged or (row.squash and not await git.contains(result, head))):
        await commits.keep(there, row.branch, row.tree, [head], staged=location)
    if head != (first := work if changes else result):
        await there.do(step, "reset", "--quiet", "--mixed", "--no-refresh", first)
    if changes:
        async with replacement.guarding(changes):
            try:
                await there.do(step, "checkout", "--quiet", "--no-overwrite-ignore", "-B", row.branch, result)
            except RoostError:
                if await there.commit("HEAD") != result:
                    raise
        with suppress(GitFailed):  # one that stays behind is not taken for work
            await submodules.follow(there, location.main, [c.path for c in changes if c.mode == submodules.MODE])
    return await _finish(checkout, replacement)


async def _has_moved(git: Git, row: Landing, result: str) -> bool:
    """Whether the base has the result already. If it is at neither that nor its old commit, this raises."""
    if (tip := await git.commit(f"refs/heads/{row.onto}")) == row.old:
        return False
    if tip and await git.contains(tip, result):
        return True
    raise BaseMoved


async def _unstage(git: Git, old: str, result: str, changes: Sequence[Change]) -> None:
    """Take the result's files out of the index, if git got as far as putting them there."""
    with suppress(GitFailed):
        differing = fields(await git.do("read the index", "diff-index", "--cached", "-z", "--name-only", result))
        if await git.commit("HEAD") == old and (staged := {each.path for each in changes} - {*differing}):
            named = ("--pathspec-from-file=-", "--pathspec-file-nul")
            await git.do("restore the index", "reset", "--quiet", *named, old, given=joined(literal(staged)))


async def _finish(checkout: Checkout, replacement: Replacement) -> str | None:
    if kept := await replacement.finish(checkout.services.paths):
        return f"Files in {checkout.root} had content that git does not commit. They are kept as they were in {kept}."
    return None
