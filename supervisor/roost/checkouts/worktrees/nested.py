"""The other repositories that would go with a worktree, and whether one holds work that exists nowhere else."""

import asyncio
import os
from collections.abc import Iterator

from roost.checkouts import commands, submodules
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git
from roost.checkouts.location import git_dirs
from roost.checkouts.rows import Worktree
from roost.system.paths import Paths

OWN_REFS = ("HEAD", "refs/stash", "--branches", "--tags")


async def unsaved(changeset: Changeset, git: Git, tree: Worktree) -> list[str]:
    """Their folders. `git` is at the repository."""
    return await _unsaved_inside(changeset, git, tree) or await _unsaved_in_git(git, tree)


async def _unsaved_inside(changeset: Changeset, git: Git, tree: Worktree) -> list[str]:
    if not (nested := await asyncio.to_thread(lambda: list(_repositories(tree.path)))):
        return []
    here, main = git.at(tree.path), git.at(changeset.checkout.location.main)
    sandbox = changeset.services.paths if git.wary else None
    return [f"{path}/" for path in nested if await _has_own_work(here, path, main.inside(path), sandbox)]


async def _unsaved_in_git(git: Git, tree: Worktree) -> list[str]:
    """A submodule's commits are in the worktree's git folder, even once its files are gone."""
    common = await git.common_dir()
    if (git_dir := git_dirs(common).get(tree.path)) is None:
        return []
    found = []
    for folder in submodules.stored_in(git_dir):
        source = git.without_files(common / folder.relative_to(git_dir))
        if await submodules.unshared(git.without_files(folder), source, *OWN_REFS):
            found.append(str(folder))
    return found


def _repositories(root: str) -> Iterator[str]:
    """Those inside, whether or not git ignores them."""
    for parent, folders, files in os.walk(root):
        if parent != root and ".git" in (*folders, *files):
            yield os.path.relpath(parent, root)
        folders[:] = [name for name in folders if name != ".git"]


async def _has_own_work(git: Git, path: str, source: Git, sandbox: Paths | None) -> bool:
    """A sandboxed agent may have given it filters, which its status would run."""
    inner = git.inside(path)
    if await inner.maybe("rev-parse", "--git-dir") is None:
        return False  # some caches have a `.git` that is none
    if sandbox:
        ran = await commands.run(
            ["git", "-C", inner.folder, "status", "--porcelain"], git.folder, git.environment, sandbox
        )
        changes = bool(ran["output"] or ran["exit_code"])
    else:
        changes = bool(await inner.maybe("status", "--porcelain"))
    if changes or not await inner.maybe("remote"):
        return True
    return await submodules.unshared(inner, source, *OWN_REFS)
