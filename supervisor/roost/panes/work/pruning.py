"""Worktrees after their work: what each still holds, pruning them, and discarding one."""

import asyncio
import os
import shlex
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

from roost import shapes
from roost.errors import Conflict, Invalid, NotFound, RoostError
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.work import conflicts
from roost.panes.work.review import place_of
from roost.records import worktrees as known
from roost.records.worktrees import Worktree
from roost.text import excerpt
from roost.work import discarding, merging, snapshots
from roost.work.checkout import locate
from roost.work.git import Git

changing = asyncio.Lock()  # git's own commands race when two add or remove worktrees at once


async def listed(fleet: Fleet) -> list[shapes.Worktree]:
    return await asyncio.gather(*(examine(fleet, tree) for tree in known.ready(fleet.db)))


async def prune(fleet: Fleet, branches: Collection[str]) -> list[shapes.Worktree]:
    async with changing:
        trees = known.ready(fleet.db)
        for unknown in set(branches) - {tree.branch for tree in trees}:
            raise NotFound(f"roost has no worktree of '{excerpt(unknown, 80)}'.", "See `roost worktrees`.")
        return [await _prune(fleet, tree) for tree in trees if not branches or tree.branch in branches]


async def discard(fleet: Fleet, pane: Pane) -> shapes.Discarded:
    """Remove a pane with its worktree and its branch, once all its work is in one commit that can be had again."""
    place, name = await place_of(pane), pane.row.name
    if (tree := place.worktree) is None:
        raise Invalid(f"{name} has no worktree to discard.", f"`roost rm {name}` removes the pane alone.")
    if others := [each for each in users(fleet, tree) if each != name]:
        raise Conflict(f"{others[0]} uses the same worktree.", "Remove that pane first.")
    if pane.work.landing:
        raise Conflict(f"{name} is being landed.", "Wait for that.")
    caller, checkout = await place.caller(), place.checkout
    git = Git(tree.path, caller.env, caller.umask)
    await discarding.check_keepable(git)
    await pane.stop()
    async with changing:
        commit = await discarding.keep(git, checkout, tree.branch)
        await git.at(tree.repository).do("remove the worktree", "worktree", "remove", "--force", tree.path)
        await _drop(fleet, tree, "-D")
    await fleet.remove(pane)
    branch = (
        tree.branch
        if await git.at(tree.repository).commit(f"refs/heads/{tree.branch}") is None
        else f"{tree.branch}-restored"
    )
    restore = shlex.join(["git", "-C", tree.repository, "branch", branch, commit])
    return shapes.Discarded(pane=name, branch=tree.branch, commit=commit, restore=restore)


def users(fleet: Fleet, tree: Worktree) -> list[str]:
    """A stopped pane counts, as it resumes there; so does a shell that has changed into it."""

    def folders(view: shapes.Pane) -> list[str]:
        with suppress(psutil.Error):
            if view["pid"]:
                return [view["cwd"], psutil.Process(view["pid"]).cwd()]
        return [view["cwd"]]

    views = (pane.view() for pane in fleet.panes.values())
    return [
        view["name"]
        for view in views
        if any(Path(os.path.realpath(f)).is_relative_to(tree.path) for f in folders(view))
    ]


async def examine(fleet: Fleet, tree: Worktree) -> shapes.Worktree:
    changes, unmerged, trouble = 0, 0, None
    try:
        if os.path.isdir(tree.path):
            # The flags overrule any config that hides files.
            flags = ("--porcelain", "--untracked-files=all", "--ignore-submodules=none")
            changes = len((await Git(tree.path).do("read its changes", "status", *flags)).splitlines())
        if os.path.isdir(tree.repository):
            unmerged = await _unmerged(fleet, tree)
    except RoostError as error:
        trouble = str(error)
    panes = users(fleet, tree)
    reasons = (
        panes and f"It is used by {', '.join(panes)}.",
        changes and "It has uncommitted or untracked files.",
        unmerged and "It has unmerged commits.",
        trouble,
    )
    return shapes.Worktree(
        branch=tree.branch,
        path=tree.path,
        repository=tree.repository,
        panes=panes,
        changes=changes,
        unmerged=unmerged,
        kept=" ".join(reason for reason in reasons if reason) or None,
    )


async def _unmerged(fleet: Fleet, tree: Worktree) -> int:
    """Commits made since the base that no branch has but those of worktrees, which a prune may take too."""
    git = Git(tree.repository)
    facts = (await git.worktrees()).get(tree.path, [])
    tips = [f"refs/heads/{tree.branch}", *(fact[5:] for fact in facts if fact.startswith("HEAD "))]
    ours = {each.branch for each in known.of_repository(fleet.db, tree.repository)}
    ours |= {fact.removeprefix("branch refs/heads/") for fact in facts if fact.startswith("branch ")}
    merged = [tree.base, "--glob=refs/remotes/*/HEAD", *(f"--exclude={branch}" for branch in ours), "--branches"]
    count = int(await git.do("count its commits", "rev-list", "--count", "--ignore-missing", *tips, "--not", *merged))
    return 0 if count and await _absorbed(fleet, tree, tips) else count


async def _absorbed(fleet: Fleet, tree: Worktree, tips: list[str]) -> bool:
    """Whether its base has its changes, here or at the base's upstream, as after a squash merge."""
    with suppress(RoostError):
        if checkout := locate(tree.repository) or locate(tree.path):
            git = snapshots.borrowing(checkout, fleet.context.paths, os.environ)
            onto = tree.onto or await git.at(checkout.main).branch()
            commits = {commit for tip in tips if (commit := await git.commit(tip))}
            for name in (f"refs/heads/{onto}", f"{onto}@{{upstream}}"):
                if (base := await git.commit(name)) and all(
                    [await merging.absorbed(git, base, each) for each in commits]
                ):
                    return True
    return False


async def _prune(fleet: Fleet, tree: Worktree) -> shapes.Worktree:
    found, git = await examine(fleet, tree), Git(tree.repository)
    if found["kept"]:
        return found
    try:
        # git removes a worktree that has submodules only by force, however clean it is.
        if forced := os.path.exists(f"{tree.path}/.gitmodules"):
            await discarding.check_keepable(git.at(tree.path))
        if os.path.isdir(tree.path) or (os.path.isdir(tree.repository) and tree.path in await git.worktrees()):
            await git.do("remove it", "worktree", "remove", *["--force"] * forced, tree.path)
    except RoostError as error:
        return {**found, "kept": str(error)}
    # `--delete` leaves the branch unless git too finds it merged, and git does not know a squash.
    await _drop(fleet, tree, "-D" if await _absorbed(fleet, tree, [f"refs/heads/{tree.branch}"]) else "--delete")
    return found


async def _drop(fleet: Fleet, tree: Worktree, deleting: str) -> None:
    """Its folder has gone. Its branch goes too, if roost made it."""
    if tree.new_branch:
        await Git(tree.repository).maybe("branch", deleting, tree.branch)
    with fleet.db.transaction():
        forget(fleet, tree)
        for other in known.of_repository(fleet.db, tree.repository):
            conflicts.mark(fleet.db, other, tree.branch, collides=False)
        fleet.db.emit("worktree.removed", None, branch=tree.branch, path=tree.path)


def forget(fleet: Fleet, tree: Worktree) -> None:
    known.forget(fleet.db, tree)
    with suppress(OSError):
        Path(tree.path).parent.rmdir()
