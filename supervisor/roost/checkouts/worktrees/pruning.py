"""What each worktree still holds, and removing those that hold nothing."""

import asyncio
import os
from collections.abc import Collection
from contextlib import suppress

from roost import shapes
from roost.checkouts import checks, merging, queries, snapshots, store, submodules
from roost.checkouts.git import Git
from roost.checkouts.location import locate
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Worktree
from roost.checkouts.worktrees import removing
from roost.checkouts.worktrees.removing import Users
from roost.errors import NotFound, RoostError
from roost.text import excerpt


async def listed(checkouts: Checkouts, users: Users) -> list[shapes.Worktree]:
    return await asyncio.gather(*(examine(checkouts, tree, users) for tree in queries.ready(checkouts.db)))


async def prune(checkouts: Checkouts, branches: Collection[str], users: Users) -> list[shapes.Worktree]:
    trees = queries.ready(checkouts.db)
    for unknown in set(branches) - {name for tree in trees for name in (tree.branch, tree.path)}:
        raise NotFound(f"roost has no worktree of '{excerpt(unknown, 80)}'.", "See `roost worktrees`.")
    chosen = [tree for tree in trees if not branches or tree.branch in branches or tree.path in branches]
    return [await prune_one(checkouts, tree, users) for tree in chosen]


async def prune_one(checkouts: Checkouts, tree: Worktree, users: Users) -> shapes.Worktree:
    async def work() -> shapes.Worktree:
        if checkouts.db.find(Worktree, tree.id) is None:  # another prune came first
            return _view(tree, [], 0, 0, None)
        found, changeset = await examine(checkouts, tree, users), checkouts.of_worktree(tree)
        if found["kept"]:
            return found
        try:
            await checks.cancel(changeset)
            await removing.check_removable(changeset, tree)
            git = Git(tree.path, changeset.environment())
            # `--delete` leaves the branch unless git too finds it merged, and git does not know a squash.
            deleting = "-D" if await _absorbed(checkouts, tree, [f"refs/heads/{tree.branch}"]) else "--delete"
            head = await git.commit("HEAD")
            if others := users(tree.path):
                return _view(tree, others, 0, 0, None)
            trashed = await removing.remove(checkouts, tree, head, deleting=deleting)
        except RoostError as error:
            return {**found, "kept": str(error)}
        return {**found, "trash": trashed.folder, "trashed": trashed.names}

    return await checkouts.at(tree.path).do(work)


async def examine(checkouts: Checkouts, tree: Worktree, users: Users) -> shapes.Worktree:
    changeset = checkouts.of_worktree(tree)
    git, changes, unmerged, trouble = Git(tree.path, changeset.environment()), 0, 0, None
    try:
        if os.path.isdir(tree.path):
            status = await snapshots.status_of(git)
            changes = len(status.paths) - sum([await submodules.is_behind(git, path) for path in status.moved])
        if os.path.isdir(tree.repository):
            unmerged = await _unmerged(checkouts, git.at(tree.repository), tree)
        if (landing := changeset.checkout.landing) and landing.phase != "removing":
            changeset.checkout.check_not_landing()
    except RoostError as error:
        trouble = str(error)
    return _view(tree, users(tree.path), changes, unmerged, trouble)


def _view(tree: Worktree, users: list[str], changes: int, unmerged: int, trouble: str | None) -> shapes.Worktree:
    reasons = (
        users and f"It is used by {', '.join(users)}.",
        changes and "It has uncommitted or untracked files.",
        unmerged and "It has unmerged commits.",
        trouble,
    )
    return shapes.Worktree(
        branch=tree.branch,
        path=tree.path,
        repository=tree.repository,
        panes=users,
        changes=changes,
        unmerged=unmerged,
        kept=" ".join(reason for reason in reasons if reason) or None,
        trash=None,
        trashed=[],
    )


async def _unmerged(checkouts: Checkouts, git: Git, tree: Worktree) -> int:
    """Commits made since the base that no branch has but those of worktrees, which a prune may take too."""
    facts = (await git.worktrees()).get(tree.path, [])
    tips = [f"refs/heads/{tree.branch}", *(fact[5:] for fact in facts if fact.startswith("HEAD "))]
    ours = {each.branch for each in queries.worktrees(checkouts.db, tree.repository)} - {tree.onto}
    ours |= {fact.removeprefix("branch refs/heads/") for fact in facts if fact.startswith("branch ")}
    merged = [tree.base, "--glob=refs/remotes/*/HEAD", *(f"--exclude={branch}" for branch in ours), "--branches"]
    count = int(await git.do("count its commits", "rev-list", "--count", "--ignore-missing", *tips, "--not", *merged))
    return 0 if count and await _absorbed(checkouts, tree, tips) else count


async def _absorbed(checkouts: Checkouts, tree: Worktree, tips: list[str]) -> bool:
    """Whether its base has its changes, here or at the base's upstream, as after a squash merge."""
    with suppress(RoostError):
        if location := locate(tree.repository) or locate(tree.path):
            git = store.borrowing(location, checkouts.services.paths, checkouts.of_worktree(tree).environment())
            onto = tree.onto or await git.at(location.main).branch()
            commits = {commit for commit in await git.commits(*tips) if commit}
            for name in (f"refs/heads/{onto}", f"{onto}@{{upstream}}"):
                if (base := await git.commit(name)) and all([await merging.absorbed(git, base, c) for c in commits]):
                    return True
    return False
