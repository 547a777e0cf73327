"""What each worktree still holds, and removing those that hold nothing."""

import asyncio
import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from roost import shapes
from roost.checkouts import checks, hidden_edits, merging, queries, snapshots, store, submodules
from roost.checkouts.git import Git
from roost.checkouts.location import locate
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Worktree
from roost.checkouts.worktrees import removing
from roost.checkouts.worktrees.removing import Users
from roost.errors import NotFound, RoostError
from roost.text import excerpt


async def listed(checkouts: Checkouts, users: Users) -> list[shapes.Worktree]:
    trees = _firsts(checkouts, queries.ready(checkouts.db))
    return [
        view
        for views in await asyncio.gather(*(_examine_all(checkouts, each, users) for each in trees))
        for view in views
    ]


async def prune(checkouts: Checkouts, branches: Collection[str], users: Users) -> list[shapes.Worktree]:
    trees = queries.ready(checkouts.db)
    for unknown in set(branches) - {name for tree in trees for name in (tree.branch, tree.path)}:
        raise NotFound(f"roost has no worktree of '{excerpt(unknown, 80)}'.", "See `roost worktrees`.")
    chosen = [tree for tree in trees if not branches or tree.branch in branches or tree.path in branches]
    return [view for tree in _firsts(checkouts, chosen) for view in await _prune_all(checkouts, tree, users)]


async def prune_one(checkouts: Checkouts, tree: Worktree, users: Users) -> shapes.Worktree:
    """One piece of work, told of as one worktree however many it has."""
    views = await _prune_all(checkouts, tree, users)
    each = {view["path"]: removing.Trashed(view["trash"], view["trashed"]) for view in views}
    trashed = removing.in_one_folder(checkouts, each)
    return {**views[0], "trash": trashed.folder, "trashed": trashed.names}


async def why_kept(checkouts: Checkouts, tree: Worktree, users: Users) -> str | None:
    return (await _examine_all(checkouts, tree, users))[0]["kept"]


def _firsts(checkouts: Checkouts, trees: Iterable[Worktree]) -> list[Worktree]:
    firsts = (queries.together(checkouts.db, tree)[0] for tree in trees)
    return list({tree.id: tree for tree in firsts}.values())


async def _prune_all(checkouts: Checkouts, tree: Worktree, users: Users) -> list[shapes.Worktree]:
    """None goes unless all of the work's can. The first goes last, so that its name still leads to what is left."""

    async def work() -> list[shapes.Worktree]:
        if checkouts.db.find(Worktree, tree.id) is None:  # another prune came first
            return [_view(tree, [], 0, 0, None)]
        trees, found = queries.together(checkouts.db, tree), await _examine_all(checkouts, tree, users)
        if found[0]["kept"]:
            return found
        gone: list[shapes.Worktree] = []
        try:
            for each in trees:
                await checks.cancel(checkouts.of_worktree(each))
            await removing.check_all_removable(checkouts, tree)
            for each in reversed(trees):
                git = Git(each.path, checkouts.of_worktree(each).environment())
                # `--delete` leaves the branch unless git too finds it merged, and git does not know a squash.
                deleting = "-D" if await _absorbed(checkouts, each, [f"refs/heads/{each.branch}"]) else "--delete"
                head = await git.commit("HEAD")
                if others := users(each.path):
                    return [*(_view(left, others, 0, 0, None) for left in trees[: len(found)]), *gone]
                trashed = await removing.remove(checkouts, each, head, deleting=deleting)
                gone.insert(0, {**found.pop(), "trash": trashed.folder, "trashed": trashed.names})
        except RoostError as error:
            for view in found:
                view["kept"] = str(error)
        return [*found, *gone]

    if checkouts.db.find(Worktree, tree.id) is None:
        return await work()
    return await checkouts.of_worktree(tree).do_in_all(work)


async def _examine_all(checkouts: Checkouts, tree: Worktree, users: Users) -> list[shapes.Worktree]:
    """One that holds nothing is kept for the sake of another that does."""
    views = [await _examine(checkouts, each, users) for each in queries.together(checkouts.db, tree)]
    why = next((f"In {view['path']}: {view['kept']}" for view in views if view["kept"]), None)
    return [{**view, "kept": view["kept"] or why} for view in views]


async def _examine(checkouts: Checkouts, tree: Worktree, users: Users) -> shapes.Worktree:
    changeset = checkouts.of_worktree(tree)
    git, changes, unmerged, trouble = Git(tree.path, changeset.environment()), 0, 0, None
    try:
        if os.path.isdir(tree.path):
            status = await snapshots.status_of(git)
            changes = len(status.paths) - sum([await submodules.is_behind(git, path) for path in status.moved])
            changes += len({*await hidden_edits.of(git, changeset.checkout.location)} - {*status.paths})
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
            if tree.merged and all([await git.contains(tree.merged, commit) for commit in commits]):
                return True
            for name in (f"refs/heads/{onto}", tree.upstream or f"{onto}@{{upstream}}"):
                if (base := await git.commit(name)) and all([await merging.absorbed(git, base, c) for c in commits]):
                    return True
    return False
