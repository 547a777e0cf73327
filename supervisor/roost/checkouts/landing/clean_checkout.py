"""The checkout in which a repository's landings are checked.

It has exactly the commit that is to land, and what the project's `copy` and `setup` add. Files that git ignores stay
from one landing to the next, so that dependencies and builds are warm. Work that spans repositories has such a
checkout of each, side by side as its worktrees are, so that each check sees what is to land in the others.
"""

import asyncio
import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from roost import shapes
from roost.checkouts import checks, diffs, submodules, trash
from roost.checkouts.changeset import Changeset, prefix_of
from roost.checkouts.git import Git, GitFailed, fields
from roost.checkouts.landing import by_path
from roost.checkouts.location import Location, locate
from roost.checkouts.project import Project
from roost.checkouts.rows import CleanCheckout
from roost.checkouts.services import Services
from roost.checkouts.worktrees import worktree_setup

STEP = "check out the result"
KEPT_FOR = 14 * 86400  # seconds since its last landing


class CommitToCheck(NamedTuple):
    """A commit to check, in one repository of some work."""

    git: Git
    location: Location
    repository: str
    commit: str
    project: Project
    name: str = ""  # of its folder, among those of several

    @classmethod
    def of(cls, changeset: Changeset, commit: str, git: Git | None = None) -> "CommitToCheck":
        tree, git = changeset.worktree, git or Git(changeset.root, changeset.environment())
        assert tree
        name = os.path.basename(tree.path) if tree.shared_folder else ""
        return cls(git, changeset.checkout.location, tree.repository, commit, changeset.project(), name)


def has_check(parts: Sequence[CommitToCheck]) -> bool:
    """If any has one, all their projects must be trusted."""
    if not any(part.project.settings.check for part in parts):
        return False
    for part in parts:
        part.project.refuse_untrusted_check()
    return True


async def key(parts: Sequence[CommitToCheck]) -> str:
    """Two checks with the same one are the same check."""
    trees = [await part.git.tree(part.commit) for part in parts]
    files = (hashlib.sha256(part.project.content or b"").hexdigest() for part in parts)
    return " ".join(f"{tree} {file}" for tree, file in zip(trees, files, strict=True))


async def check(services: Services, parts: Sequence[CommitToCheck]) -> shapes.Check:
    """Only whoever is at the front of each repository's queue may call this. At least one must have a check."""
    db, rows, gits, verdicts = services.db, _rows(services, parts), [], list[shapes.Check]()
    for part, row in zip(parts, rows, strict=True):
        db.update(row, holds=None, used_at=time.time())
        environment = replace(part.git.environment, beside=[each.path for each in rows if each is not row])
        gits.append(there := replace(part.git, folder=row.path, environment=environment).without_hooks())
        if not await _moved_on(there, row, part.commit):
            await _reset(services, there, part.location, row, part.commit)
        await submodules.follow(there, part.location.main)
    placed = list(zip(parts, gits, ["", *(prefix_of(part.name) for part in parts[1:])], strict=True))
    for part, there, _ in reversed(placed):
        await worktree_setup.set_up(there, part.project, services.paths if part.project.confined else None, afresh=True)
    for part, there, _ in placed if any(part.project.settings.setup for part in parts) else ():
        await there.do(STEP, "reset", "--quiet", "--hard", part.commit)  # a setup may rewrite a lock file
    for part, there, prefix in placed:
        if part.project.settings.check and all(each["passed"] for each in verdicts):
            verdict = await checks.run(services, part.project, there.folder, there.environment)
            if changed := [at + path for each, git, at in placed for path in await _changed(git, each.commit)]:
                said = f"roost: the check changed tracked files: {diffs.listed(changed)}. It must pass without that."
                output = f"{verdict['output']}\n{said}".lstrip()
                return checks.ran_in(prefix, {**verdict, "passed": False, "output": output})
            verdicts.append(checks.ran_in(prefix, verdict))
    for part, row in zip(parts, rows, strict=True):
        db.update(row, holds=part.commit, littered=True)
    return checks.summed_up(verdicts)


async def sweep(services: Services, git: Git) -> None:
    """Delete what the last check left that git does not ignore, so that the next landing need not wait for that."""
    for row in services.db.select(CleanCheckout, "repository = ? AND littered", git.folder):
        await git.at(row.path).do(STEP, "clean", "-ffdq")
        services.db.update(row, littered=False)


async def remove(services: Services, git: Git, row: CleanCheckout) -> None:
    """No landing may be under way in its repository."""
    async with services.changing_worktrees[row.repository]:
        await asyncio.to_thread(trash.delete, Path(row.path))
        await git.at(row.repository).maybe("worktree", "remove", "--force", "--force", row.path)
        services.db.delete(row)
        with suppress(OSError):
            if row.shared_folder:
                os.rmdir(row.shared_folder)
            Path(row.shared_folder or row.path).parent.rmdir()


def _rows(services: Services, parts: Sequence[CommitToCheck]) -> list[CleanCheckout]:
    """No branch's folder has such a name."""
    db, home = services.db, trash.worktrees_home(services.paths) / trash.plain(parts[0].location.project.name)
    named = "\0".join(part.repository + part.name for part in parts)
    folder = home / f"landing..{hashlib.sha256(os.fsencode(named)).hexdigest()[:8]}"
    shared = str(folder) if parts[0].name else None
    return [
        db.first(CleanCheckout, "repository = ? AND shared_folder IS ?", part.repository, shared)
        or db.insert(
            CleanCheckout(
                repository=part.repository, path=str(folder / part.name), used_at=time.time(), shared_folder=shared
            )
        )
        for part in parts
    ]


async def _changed(git: Git, commit: str) -> list[str]:
    comparing = ("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=untracked", commit, "--")
    return fields(await git.do("read the changes", *comparing))


async def _moved_on(git: Git, row: CleanCheckout, commit: str) -> bool:
    """From a commit that it is known to hold, only the files that differ are looked at."""
    with suppress(GitFailed):
        if row.holds and (location := locate(row.path)) and str(location.root) == row.path:
            if row.littered:
                await git.do(STEP, "clean", "-ffdq")
            if await by_path.is_possible(location, changes := await diffs.changes(git, row.holds, commit)):
                await by_path.move(git, STEP, changes, commit)
            else:
                await git.do(STEP, "read-tree", "-m", "-u", row.holds, commit)
            await git.do(STEP, "update-ref", "--no-deref", "HEAD", commit)
            return True
    return False


async def _reset(services: Services, git: Git, location: Location, row: CleanCheckout, commit: str) -> None:
    """What is there is of no worth, so one that cannot be reset is made anew."""
    found = locate(row.path)
    if found and (str(found.root), found.common) == (row.path, location.common):
        with suppress(GitFailed):
            await git.do(STEP, "checkout", "--quiet", "--force", "--detach", commit)
            await git.do(STEP, "clean", "-ffdq")
            await git.do(
                STEP, "submodule", "--quiet", "foreach", "--recursive", "git reset -q --hard && git clean -ffdq"
            )
            return
    main = git.at(location.main)
    async with services.changing_worktrees[row.repository]:
        await asyncio.to_thread(trash.delete, Path(row.path))
        await main.maybe("worktree", "remove", "--force", "--force", row.path)
        await main.do(STEP, "worktree", "add", "--quiet", "--no-checkout", "--detach", row.path, commit)
    await worktree_setup.check_out(git, STEP)
