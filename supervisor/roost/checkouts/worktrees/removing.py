"""Removing a worktree so that nothing is lost: its work goes in a commit, and all its other files in the trash."""

import asyncio
import os
import shlex
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from roost.checkouts import (
    checks,
    commits,
    diffs,
    hidden_edits,
    own_bytes,
    queries,
    snapshots,
    store,
    submodules,
    trash,
)
from roost.checkouts.attachment import check_attached
from roost.checkouts.changeset import Changeset
from roost.checkouts.git import Git, fields
from roost.checkouts.location import Location, git_dirs
from roost.checkouts.registry import Checkouts
from roost.checkouts.replacing import HOLDING
from roost.checkouts.rows import Worktree
from roost.checkouts.worktrees import nested
from roost.errors import Conflict

DISCARDING = "refs/worktree/roost/discarding"  # by this, a discard that was cut off finds the work that it had kept
Users = Callable[[str], list[str]]  # the names of those who have a folder in use


class Trashed(NamedTuple):
    folder: str | None  # None if every file is in a commit
    names: list[str]


class Discard(NamedTuple):
    commit: str
    restore: str  # a shell command
    trashed: Trashed


async def check_removable(changeset: Changeset, tree: Worktree) -> None:
    """Neither a commit nor the trash is the place for the only copy of another repository."""
    git = Git(tree.repository, changeset.environment())
    if os.path.isdir(tree.path):
        check_attached(tree)
    elif not os.path.isdir(tree.repository):
        return
    if any(fact.startswith("locked") for fact in (await git.worktrees()).get(tree.path, [])):
        raise Conflict(f"The worktree of {tree.branch} is locked.", f"`git worktree unlock {tree.path}` unlocks it.")
    if unsaved := await nested.unsaved(changeset, git, tree):
        raise Conflict(
            f"It has work inside another repository, which would be lost: {diffs.listed(unsaved)}.",
            "Push that work, move it elsewhere, or delete it.",
        )


async def check_all_removable(checkouts: Checkouts, tree: Worktree) -> None:
    for each in queries.together(checkouts.db, tree):
        with (part := checkouts.of_worktree(each)).named_in_errors():
            await check_removable(part, each)


async def discard(checkouts: Checkouts, tree: Worktree, users: Users) -> Discard:
    """Remove the work's worktrees and branches, once what each has is in one commit that can be had again."""
    changeset = checkouts.of_worktree(tree)

    async def work() -> Discard:
        trees, kept = queries.together(checkouts.db, tree), []
        changeset.checkout.check_not_landing()
        for part in changeset.parts:
            await checks.cancel(part)
        await check_all_removable(checkouts, tree)
        for each, part in zip(trees, changeset.parts, strict=True):
            git = Git(each.repository, part.environment())
            kept.append((each, git, await _keep(part, each, git)))
        if others := users(tree.path):
            raise Conflict(f"{others[0]} uses the worktree.", "Remove that pane first.")
        trashed, restores = {}, list[str]()
        for each, git, commit in reversed(kept):
            if os.path.isdir(each.path):
                await git.at(each.path).do("keep the work", "update-ref", DISCARDING, commit)
            trashed[each.path] = await remove(checkouts, each, commit, deleting="-D")
            branch = f"{each.branch}-restored" if await git.commit(f"refs/heads/{each.branch}") else each.branch
            restores.insert(0, shlex.join(["git", "-C", each.repository, "branch", branch, commit]))
        return Discard(kept[0][2], " && ".join(restores), in_one_folder(checkouts, trashed))

    return await changeset.do_in_all(work)


def in_one_folder(checkouts: Checkouts, by_worktree: Mapping[str, Trashed]) -> Trashed:
    found = {os.path.basename(path): each for path, each in by_worktree.items() if each.folder}
    if len(found) <= 1:
        return next(iter(found.values()), Trashed(None, []))
    folder = trash.joined(checkouts.services.paths, {name: Path(each.folder or "") for name, each in found.items()})
    return Trashed(str(folder), sorted(f"{name}/{file}" for name, each in found.items() for file in each.names))


async def remove(checkouts: Checkouts, tree: Worktree, commit: str | None, *, deleting: str) -> Trashed:
    """For the checkout's own task. Only files that `commit` has are deleted. Its branch goes if roost made it."""
    db, services, changeset = checkouts.db, checkouts.services, checkouts.of_worktree(tree)
    git, trashed = Git(tree.repository, changeset.environment()), Trashed(None, [])
    if os.path.isdir(tree.path):
        trashed = await _to_trash(changeset, git.at(tree.path), tree, commit)
    if os.path.isdir(tree.repository):
        async with services.changing_worktrees[tree.repository]:
            if tree.path in await git.worktrees():
                await git.do("forget the worktree", "worktree", "remove", "--force", tree.path)
        if tree.new_branch and await git.maybe("branch", deleting, tree.branch) is not None:
            _pass_on_base(checkouts, tree)
    with db.transaction():
        forget(checkouts, tree)
        db.emit("worktree.removed", None, branch=tree.branch, path=tree.path)
    return trashed


def forget(checkouts: Checkouts, tree: Worktree) -> None:
    queries.forget_worktree(checkouts.db, tree)
    checkouts.conflicts.forget(tree)
    checkouts.at(tree.path).authors.clear()
    with suppress(OSError):
        if tree.shared_folder:
            os.rmdir(tree.shared_folder)
        Path(tree.shared_folder or tree.path).parent.rmdir()


def _pass_on_base(checkouts: Checkouts, gone: Worktree) -> None:
    """Those that were to land on its branch now land where it did."""
    for tree in queries.worktrees(checkouts.db, gone.repository):
        if tree.onto == gone.branch and gone.onto != tree.branch:
            checkouts.db.update(tree, onto=gone.onto)


async def _keep(changeset: Changeset, tree: Worktree, git: Git) -> str:
    tip = await git.commit(f"refs/heads/{tree.branch}")
    if not os.path.isdir(tree.path):
        facts = (await git.worktrees()).get(tree.path, [])
        heads = [await git.commit(fact.removeprefix("HEAD ")) for fact in facts if fact.startswith("HEAD ")]
        tips = [each for each in dict.fromkeys([*heads, tip]) if each] or [tree.base]
        git_dir = git_dirs(await git.common_dir()).get(tree.path)
        begun = await git.commit(f"worktrees/{git_dir.name}/{DISCARDING}") if git_dir else None
        if begun and all([await git.contains(begun, each) for each in tips]):
            tips = [begun]
        return await commits.keep(git, tree.branch, await git.tree(tips[0]), tips)
    checkout, location = changeset.checkout, changeset.checkout.location
    now = await checkout.snapshots.take(changeset.git(), location, bounded=False)
    await store.hand_over(changeset.git(), location, now["tree"], now["head"])
    stashed = await _autostashed(git.at(tree.path), location)
    tips = [each for each in dict.fromkeys([now["head"], tip, *stashed]) if each]
    staged = location if checkout.snapshots.half_staged else None
    return await commits.keep(git.at(tree.path), tree.branch, now["tree"], tips, staged=staged)


async def _autostashed(git: Git, location: Location) -> list[str | None]:
    """The uncommitted work that git has put aside until a rebase or a merge ends. No stash lists it."""
    names = [file.read_text().strip() for file in location.git_dir.glob("rebase-*/autostash")]
    return await git.commits("MERGE_AUTOSTASH", *names)


async def _to_trash(changeset: Changeset, git: Git, tree: Worktree, commit: str | None) -> Trashed:
    """The whole folder goes there first, by one rename, so what is written at the last moment is kept too."""
    blobs: dict[str, str] = {}
    stored_apart: list[str] = []  # by Git LFS
    if commit:
        entries = (
            line.partition("\t") for line in fields(await git.do("list its files", "ls-tree", "-r", "-z", commit))
        )
        blobs = {path: facts.split()[2] for facts, _, path in entries if not facts.startswith(submodules.MODE)}
        stored_apart = fields(await git.do("list its files", "ls-files", "-z", ":(attr:filter=lfs)"))
        if stored_apart:
            stored_apart = sorted(
                {*stored_apart} - {*(await snapshots.status_of(git)).paths, *await hidden_edits.marked(git)}
            )
        await _rescue_replaced(changeset, changeset.checkout.location)
    folder = await asyncio.to_thread(trash.put, changeset.services.paths, Path(tree.path), tree.branch)
    names = await asyncio.to_thread(_thin_out, folder, blobs, {".git", *stored_apart})
    return Trashed(str(folder) if names else None, names)


async def _rescue_replaced(changeset: Changeset, location: Location) -> None:
    """What an undo could not move to the trash is in the worktree's git folder, which is about to go."""
    if (held := location.git_dir / HOLDING).exists():
        await asyncio.to_thread(trash.put, changeset.services.paths, held, f"{location.root.name}-replaced")


def _thin_out(folder: Path, blobs: Mapping[str, str], needless: Collection[str]) -> list[str]:
    """Delete each file that git has byte for byte. Returns the names of what is left."""
    for parent, folders, files in os.walk(folder, topdown=False):
        for file in (Path(parent, name) for name in (*files, *folders)):
            path = str(file.relative_to(folder))
            with suppress(OSError):
                if file.is_dir() and not file.is_symlink():
                    file.rmdir()
                elif path in needless or (
                    path in blobs and not file.is_fifo() and own_bytes.is_blob(file, blobs[path])
                ):
                    file.unlink()
    if not (names := sorted(_shortest_name(folder, each) for each in folder.iterdir())):
        folder.rmdir()
    return names


def _shortest_name(folder: Path, entry: Path) -> str:
    """A folder that has only one thing left is named by that."""
    with suppress(OSError):
        while entry.is_dir() and not entry.is_symlink() and len(inside := list(entry.iterdir())) == 1:
            entry = inside[0]
    return f"{entry.relative_to(folder)}/" if entry.is_dir() else str(entry.relative_to(folder))
