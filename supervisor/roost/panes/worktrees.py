"""Git worktrees for panes. A row comes before any change to the repository, and is `ready` once its pane runs."""

import asyncio
import itertools
import os
import shutil
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from roost import shapes
from roost.errors import Invalid, NotFound, RoostError, Taken
from roost.panes.context import log
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.plan import Caller
from roost.records import worktrees as known
from roost.records.worktrees import Worktree
from roost.system import processes
from roost.text import CONTROL, excerpt
from roost.work.git import Git, GitFailed

_changing = asyncio.Lock()  # git's own commands race when two add or remove worktrees at once


@asynccontextmanager
async def provided(fleet: Fleet, pane: Pane, branch: str | None, caller: Caller) -> AsyncIterator[None]:
    """Move a new pane to a worktree of `branch`, if one is given. If the block fails, what was made is unmade."""
    if branch is None:
        yield
        return
    git, tree = Git(pane.row.cwd, caller.env, caller.umask), None
    try:
        async with _changing:
            inside = await _subfolder(git, branch)
            tree = await _reusable(fleet, git, branch)
            if tree is None:
                planned, start = await _planned(fleet, git, branch)
                tree = fleet.db.insert(planned)
                await _make(tree, start, git)
            cwd = folder if (folder := Path(tree.path, inside)).is_dir() else tree.path
            pane.amend("worktree.assigned", {"branch": branch, "path": tree.path}, cwd=str(cwd), branch=branch)
        yield
    except Exception:
        if tree and not tree.ready:
            async with _changing:
                await _unmake(fleet, tree, git)
        raise
    fleet.db.update(tree, ready=True)


async def recover(fleet: Fleet) -> None:
    """Unmake what a daemon was making when it died. It follows the adoption of the panes."""
    for tree in known.half_made(fleet.db):
        await _end_git(tree)
        git = Git(tree.repository)
        half_made = not os.path.exists(f"{tree.path}/.git")
        with suppress(RoostError):  # git keeps a worktree locked until it has checked it out
            half_made |= any(fact.startswith("locked") for fact in (await git.worktrees()).get(tree.path, ["locked"]))
        if _users(fleet, tree) or (not half_made and (await _examine(fleet, tree))["kept"]):
            fleet.db.update(tree, ready=True)
        elif await _unmake(fleet, tree, git):
            fleet.start_report["repaired"].append(f"Removed the half-made worktree of {tree.branch}.")


async def listed(fleet: Fleet) -> list[shapes.Worktree]:
    return await asyncio.gather(*(_examine(fleet, tree) for tree in known.ready(fleet.db)))


async def prune(fleet: Fleet, branches: Collection[str]) -> list[shapes.Worktree]:
    async with _changing:
        trees = known.ready(fleet.db)
        for unknown in set(branches) - {tree.branch for tree in trees}:
            raise NotFound(f"roost has no worktree of '{excerpt(unknown, 80)}'.", "See `roost worktrees`.")
        return [await _prune(fleet, tree) for tree in trees if not branches or tree.branch in branches]


# Making


async def _subfolder(git: Git, branch: str) -> str:
    """Where the pane's folder lies in its repository, once both that and the branch's name are found sound."""
    try:
        inside = await git.do(f"find a git repository at {git.folder}", "rev-parse", "--show-prefix")
    except GitFailed as error:
        raise Invalid(error.message) from None
    # The check prints the name as git would take it, and `@{-1}` would be another branch.
    if CONTROL.search(branch) or await git.maybe("check-ref-format", "--branch", branch) != branch:
        raise Invalid(f"'{excerpt(branch, 80)}' cannot be the name of a branch.")
    return inside


async def _reusable(fleet: Fleet, git: Git, branch: str) -> Worktree | None:
    """The worktree that an earlier pane left on this branch."""
    for path, facts in (await git.worktrees()).items():
        if f"branch refs/heads/{branch}" not in facts:
            continue
        tree = known.at(fleet.db, path)
        if tree is None:
            raise Taken(f"The branch {branch} is checked out at {path}.", "Choose another, or use --cwd.")
        if users := _users(fleet, tree):
            raise Taken(f"The worktree of {branch} belongs to {users[0]}.", f"To share it, use --cwd {path}.")
        if os.path.isdir(path):
            return tree
        await git.do("forget the deleted worktree", "worktree", "remove", path)
        fleet.db.delete(tree)
    return None


async def _planned(fleet: Fleet, git: Git, branch: str) -> tuple[Worktree, str]:
    """Also what a new branch starts from: the one remote branch of that name, as for `git switch`, or else HEAD."""
    repository = next(iter(await git.worktrees()))
    new_branch = await git.commit(f"refs/heads/{branch}") is None
    remote = (await git.do("list branches", "for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")).split()
    start = remote[0] if new_branch and len(remote) == 1 else "HEAD"
    if (base := await git.commit(start)) is None:
        raise Invalid(f"{repository} has no commit to branch from.", "Make a first commit.")
    stem = fleet.context.paths.state.resolve() / "worktrees" / Path(repository).name / branch.replace("/", "-")[:60]
    paths = itertools.chain([str(stem)], (f"{stem}-{number}" for number in itertools.count(2)))
    path = next(each for each in paths if not os.path.lexists(each) and not known.at(fleet.db, each))
    return Worktree(repository=repository, path=path, branch=branch, base=base, new_branch=new_branch), start


async def _make(tree: Worktree, start: str, git: Git) -> None:
    git = replace(git, env={**git.env, processes.TAG: tree.tag})
    if tree.new_branch:
        await git.do(f"create the branch {tree.branch}", "branch", tree.branch, tree.base if start == "HEAD" else start)
    await git.do(f"check out the worktree of {tree.branch}", "worktree", "add", "--quiet", tree.path, tree.branch)


async def _unmake(fleet: Fleet, tree: Worktree, git: Git) -> bool:
    """Only for one that no pane has run in. If this fails the row stays, and the daemon's next start tries again."""
    await _end_git(tree)
    await asyncio.to_thread(shutil.rmtree, tree.path, ignore_errors=True)
    try:
        if os.path.isdir(tree.repository) and tree.path in await git.worktrees():
            await git.maybe("worktree", "unlock", tree.path)
            await git.do("forget the worktree", "worktree", "remove", tree.path)
        if tree.new_branch and await git.commit(ref := f"refs/heads/{tree.branch}") == tree.base:
            await git.do("delete the branch", "update-ref", "-d", ref, tree.base)
            await git.maybe("config", "--remove-section", f"branch.{tree.branch}")
        _forget(fleet, tree)
    except RoostError as error:
        log.error("The half-made worktree %s stays: %s", tree.path, error)
        return False
    return True


async def _end_git(tree: Worktree) -> None:
    await processes.end(await asyncio.to_thread(processes.tagged, tree.tag), grace=2)


# Examining and pruning


def _users(fleet: Fleet, tree: Worktree) -> list[str]:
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


async def _examine(fleet: Fleet, tree: Worktree) -> shapes.Worktree:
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
    panes = _users(fleet, tree)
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
    return int(await git.do("count its commits", "rev-list", "--count", "--ignore-missing", *tips, "--not", *merged))


async def _prune(fleet: Fleet, tree: Worktree) -> shapes.Worktree:
    found, git = await _examine(fleet, tree), Git(tree.repository)
    if found["kept"]:
        return found
    try:
        if os.path.isdir(tree.path) or (os.path.isdir(tree.repository) and tree.path in await git.worktrees()):
            await git.do("remove it", "worktree", "remove", tree.path)
        if tree.new_branch:
            await git.maybe("branch", "--delete", tree.branch)  # which leaves it, unless git too finds it merged
    except RoostError as error:
        return {**found, "kept": str(error)}
    with fleet.db.transaction():
        _forget(fleet, tree)
        fleet.db.emit("worktree.removed", None, branch=tree.branch, path=tree.path)
    return found


def _forget(fleet: Fleet, tree: Worktree) -> None:
    fleet.db.delete(tree)
    with suppress(OSError):
        Path(tree.path).parent.rmdir()
