"""Moving the base to a landing's result, and then the worktree. After a crash, each step can be run again."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from roost.checkouts import commits, diffs, snapshots, submodules
from roost.checkouts.checkout import Checkout
from roost.checkouts.diffs import Change
from roost.checkouts.git import Git, GitFailed, fields, joined, literal
from roost.checkouts.landing import by_path
from roost.checkouts.location import Location, locate, rebasing
from roost.checkouts.replacing import Replacement
from roost.checkouts.rows import Landing
from roost.errors import Conflict, RoostError

SAFELY = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures", "--no-stat")


class BaseMoved(Exception):
    pass


async def holder(git: Git, onto: str) -> str | None:
    """The folder where the base is checked out."""
    listed = await git.worktrees()
    return next((path for path in listed if f"branch refs/heads/{onto}" in listed[path] and os.path.isdir(path)), None)


async def check_room(git: Git, row: Landing, folder: str | None, changes: Sequence[Change]) -> None:
    """Whether the base's checkout can take the work. In a rebase, no checkout has the base."""
    if folder is None:
        if where := rebasing(await git.common_dir(), row.onto):
            raise Conflict(f"A rebase is under way in {where}.", "Finish it, or abort it.")
        return
    if (location := locate(folder)) and (what := await git.at(folder).under_way(location)):
        raise Conflict(f"A {what} is under way in {folder}.", "Finish it, or abort it.")
    paths = {each.path for each in changes if submodules.MODE not in (each.old_mode, each.mode)}
    status = await snapshots.status_of(git.at(folder), *(literal(paths) if len(paths) <= by_path.MOST else ()))
    if both := paths.intersection(status.paths):
        raise Conflict(
            f"Landing would overwrite uncommitted work in {folder}: {diffs.listed(sorted(both))}.",
            "Commit or stash that first. Nothing was changed.",
        )
    # Where git cannot delete a file it only warns, and the file would then look like the user's own.
    parents = {os.path.dirname(os.path.join(folder, path)) for path in paths}
    if closed := sorted(each for each in parents if os.path.isdir(each) and not os.access(each, os.W_OK)):
        raise Conflict(f"Landing would change a read-only folder: {diffs.listed(closed)}.", "Nothing was changed.")


async def check_unhindered(git: Git, row: Landing, location: Location | None, changes: Sequence[Change]) -> None:
    """What git itself would refuse. With several repositories, that must be known before the first one moves."""
    locks = [await git.common_dir() / f"refs/heads/{row.onto}.lock"]
    locks += [location.git_dir / name for name in ("index.lock", "HEAD.lock")] if location else []
    for lock in filter(os.path.lexists, locks):
        raise Conflict(f"git has left a lock, {lock}.", "Wait for that git, or delete the lock. Nothing was changed.")
    if location:
        new = [each.path for each in changes if each.old_mode == diffs.ABSENT and each.mode != submodules.MODE]
        there = [path for path in new if os.path.islink(location.root / path) or (location.root / path).is_file()]
        # Where a disk ignores case, a file that is renamed so seems to be in its own way.
        leaving = {each.path.casefold(): location.root / each.path for each in changes if each.mode == diffs.ABSENT}
        if there := [path for path in there if not _is_one_file(location.root / path, leaving.get(path.casefold()))]:
            raise Conflict(
                f"Landing would overwrite files that git ignores in {location.root}: {diffs.listed(there)}.",
                "Move them away first. Nothing was changed.",
            )


def _is_one_file(one: Path, other: Path | None) -> bool:
    return other is not None and os.path.lexists(other) and os.path.samestat(one.lstat(), other.lstat())


async def move_branch(git: Git, row: Landing, result: str) -> None:
    """For a base that is checked out nowhere."""
    ref = f"refs/heads/{row.onto}"
    if (tip := await git.commit(ref)) == row.old:
        await check_room(git, row, None, ())
        await git.do(f"move {row.onto}", "update-ref", "-m", "roost land", ref, result, row.old)
    elif not (tip and await git.contains(tip, result)):
        raise BaseMoved


async def move_checkout(git: Git, checkout: Checkout, row: Landing, result: str) -> str | None:
    """For a base that is checked out. Its branch and all its files move, or none. Returns what the user should know."""
    there, location = git.at(checkout.root).setting(GIT_REFLOG_ACTION="roost land"), checkout.location
    replacement, step = Replacement(there, location, f"landing-{row.id}"), f"move {row.onto}"
    changes, (tip,), branch, under_way, staged = await asyncio.gather(
        diffs.changes(git, row.old, result),
        git.commits(f"refs/heads/{row.onto}"),
        there.branch(),
        there.under_way(location),
        there.do("read the index", "diff-index", "--cached", "-z", "--name-only", row.old),
    )
    if tip != row.old and tip and await git.contains(tip, result):
        return await _finish(checkout, replacement)
    if replacement.is_begun:
        await replacement.take_back()
        await _unstage(there, row.old, result, changes)
    if (tip, branch) != (row.old, row.onto):
        raise BaseMoved
    try:
        async with replacement.guarding(changes), _unless_at(there, result):
            is_staged = not {each.path for each in changes}.isdisjoint(fields(staged))  # since the landing began
            if not (under_way or is_staged) and await by_path.is_possible(location, changes):
                await _move_by_path(there, step, row.onto, row.old, result, changes)
                await there.do(step, "hook", "run", "--ignore-missing", "post-merge", "--", "0")
            else:
                await there.do(step, "merge", "--quiet", *SAFELY, result)
    except GitFailed:
        await _unstage(there, row.old, result, changes)  # the index is written first, and the branch may be locked
        raise
    return await _finish(checkout, replacement)


async def catch_up(git: Git, checkout: Checkout, row: Landing, work: str, result: str) -> str | None:
    """Bring the worktree to what landed, keeping any edit made since. Returns what the user should know."""
    there, step = git.at(row.path).setting(GIT_REFLOG_ACTION="roost land"), "update the worktree"
    replacement, location = Replacement(there, checkout.location, f"landing-{row.id}"), checkout.location
    head, branch, changes = await asyncio.gather(there.commit("HEAD"), there.branch(), diffs.changes(git, work, result))
    if head not in (row.head, work, result) or branch != row.branch:
        raise Conflict("The worktree has moved on meanwhile.")
    if head == row.head and (checkout.snapshots.half_staged or (row.squash and not await git.contains(result, head))):
        await commits.keep(there, row.branch, row.tree, [head], staged=location)
    if head != result:
        await there.do(step, "reset", "--quiet", "--mixed", "--no-refresh", work if changes else result)
    if changes and head != result:
        try:
            async with replacement.guarding(changes), _unless_at(there, result):
                if await by_path.is_possible(location, changes):
                    await _move_by_path(there, step, row.branch, work, result, changes)
                else:
                    await there.do(step, "checkout", "--quiet", "--no-overwrite-ignore", "-B", row.branch, result)
        except GitFailed:
            await _unstage(there, work, result, changes)
            raise
        if moved := [each.path for each in changes if each.mode == submodules.MODE]:
            with suppress(GitFailed):  # one that stays behind is not taken for work
                await submodules.follow(there, location.main, moved)
    return await _finish(checkout, replacement)


async def _move_by_path(git: Git, step: str, branch: str, old: str, new: str, changes: Sequence[Change]) -> None:
    await by_path.move(git, step, changes, new)
    await git.do(step, "update-ref", "-m", "roost land", f"refs/heads/{branch}", new, old)


@asynccontextmanager
async def _unless_at(git: Git, result: str) -> AsyncIterator[None]:
    """A failure does not count once the checkout has moved, as when a hook fails afterwards."""
    try:
        yield
    except RoostError:
        if not await git.contains("HEAD", result):
            raise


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
