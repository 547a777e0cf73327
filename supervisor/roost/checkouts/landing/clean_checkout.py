"""The checkout in which a repository's landings are checked.

It has exactly the commit that is to land, and what the project's `copy` and `setup` add. Files that git ignores stay
from one landing to the next, so that dependencies and builds are warm.
"""

import asyncio
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from roost import shapes
from roost.checkouts import checks, diffs, submodules, trash
from roost.checkouts.git import Git, GitFailed, fields
from roost.checkouts.landing import by_path
from roost.checkouts.location import Location, locate
from roost.checkouts.project import Project
from roost.checkouts.rows import CleanCheckout
from roost.checkouts.services import Services
from roost.checkouts.worktrees import worktree_setup

STEP = "check out the result"
KEPT_FOR = 14 * 86400  # seconds since its last landing


def key(tree: str, project: Project) -> str:
    """Two checks with the same one are the same check."""
    return f"{tree} {hashlib.sha256(project.content or b'').hexdigest()}"


async def check(
    services: Services, git: Git, location: Location, repository: str, commit: str, project: Project
) -> shapes.Check:
    """Only the landing at the front of the repository's queue may call this."""
    db = services.db
    row = db.first(CleanCheckout, "repository = ?", repository) or db.insert(_planned(services, location, repository))
    db.update(row, holds=None, used_at=time.time())
    there = git.at(row.path).without_hooks()
    if not await _moved_on(there, row, commit):
        await _reset(services, there, location, row, commit)
    await submodules.follow(there, location.main)
    await worktree_setup.set_up(there, project, services.paths if project.confined else None, afresh=True)
    if project.settings.setup:  # which may rewrite a lock file
        await there.do(STEP, "reset", "--quiet", "--hard", commit)
    verdict = await checks.run(services, project, row.path, git.environment)
    comparing = ("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=untracked", commit, "--")
    if changed := await there.do("read the changes", *comparing):
        said = f"roost: the check changed tracked files: {diffs.listed(fields(changed))}. It must pass without that."
        return {**verdict, "passed": False, "output": f"{verdict['output']}\n{said}".lstrip()}
    db.update(row, holds=commit, littered=True)
    return verdict


async def sweep(services: Services, git: Git) -> None:
    """Delete what the last check left that git does not ignore, so that the next landing need not wait for that."""
    if row := services.db.first(CleanCheckout, "repository = ? AND littered", git.folder):
        await git.at(row.path).do(STEP, "clean", "-ffdq")
        services.db.update(row, littered=False)


async def remove(services: Services, git: Git, row: CleanCheckout) -> None:
    """No landing may be under way in its repository."""
    async with services.changing_worktrees[row.repository]:
        await asyncio.to_thread(trash.delete, Path(row.path))
        await git.at(row.repository).maybe("worktree", "remove", "--force", "--force", row.path)
        services.db.delete(row)
        with suppress(OSError):
            Path(row.path).parent.rmdir()


def _planned(services: Services, location: Location, repository: str) -> CleanCheckout:
    """No branch's folder has such a name."""
    home = trash.worktrees_home(services.paths) / trash.plain(location.project.name)
    name = f"landing..{hashlib.sha256(os.fsencode(repository)).hexdigest()[:8]}"
    return CleanCheckout(repository=repository, path=str(home / name), used_at=time.time())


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
