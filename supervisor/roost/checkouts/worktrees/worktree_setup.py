"""What a new worktree needs besides its commits, to work as the main checkout does."""

import asyncio
import filecmp
import os
import shutil
from pathlib import Path

from roost.checkouts import commands, diffs, own_bytes, snapshots, store
from roost.checkouts.git import Git, fields
from roost.checkouts.location import Location, locate
from roost.checkouts.project import Project
from roost.checkouts.undo import restoring
from roost.errors import RoostError
from roost.system.paths import Paths

INCLUDE = ".worktreeinclude"
KEYS = "git-crypt"  # a folder in git's own, which git-crypt looks for in each worktree's
SETUP_LIMIT = 1800  # seconds
SHOWN = 20  # lines of a failed setup


async def check_out(git: Git, step: str) -> None:
    """Write the files of a worktree that was added without them. `git` is at its root."""
    if (location := locate(git.folder)) and (location.common / KEYS).is_dir():
        (location.git_dir / KEYS).symlink_to(location.common / KEYS)
    await git.do(step, "reset", "--quiet", "--hard")


async def set_up(git: Git, project: Project, sandbox: Paths | None, *, afresh: bool = False) -> None:
    """Copy the ignored files that it needs, and run the project's setup. `afresh` renews earlier copies."""
    wanted = await _ignored_files(git.at(project.root), project)
    stale = await git.ignored(wanted) - {*fields(await git.maybe("ls-files", "-z") or "")} if afresh and wanted else ()
    try:
        await asyncio.to_thread(_copy, wanted, {*stale}, project.root, Path(git.folder))
    except OSError as error:
        raise RoostError(f"Could not copy a file to the worktree: {error}.") from None
    if project.trusted and (setup := project.settings.setup):
        ran = await commands.run_line(setup, git.folder, git.environment, sandbox, SETUP_LIMIT)
        if ran["exit_code"] != 0:
            status = "" if ran["exit_code"] is None else f" with status {ran['exit_code']}"
            said = "".join(f"\n  {line}" for line in ran["output"].splitlines()[-SHOWN:])
            raise RoostError(f"The project's setup, `{setup}`, failed{status}.{said}")


async def carry(git: Git, source: Location, paths: Paths) -> None:
    """Give a worktree that is at the same commit as `source` its uncommitted and untracked files."""
    there = store.borrowing(source, paths, git.environment)
    now, committed = await snapshots.Snapshots().take(there, source, bounded=False), await git.tree("HEAD")
    differing = {each.path for each in await diffs.changes(there, committed, now["tree"])}
    files = await own_bytes.with_bytes(there, now["tree"], await own_bytes.stored(there, source.root, differing))
    await restoring.restore(there.at(git.folder), await diffs.changes(there, committed, files), now.get("private", ()))


async def _ignored_files(git: Git, project: Project) -> list[str]:
    """Those that `copy` or `.worktreeinclude` names, and the hooks. One that is not ignored would land as work."""
    patterns = [f"--exclude=/{pattern.removeprefix('./').lstrip('/')}" for pattern in project.settings.copy]
    if (project.root / INCLUDE).is_file():
        patterns.append(f"--exclude-from={INCLUDE}")
    named = await git.maybe("ls-files", "-z", "--others", "--ignored", *patterns) if patterns else None
    hooks = await git.maybe("config", "--type=path", "core.hooksPath")
    if hooks and not os.path.isabs(hooks):
        named = (named or "") + (await git.maybe("ls-files", "-z", "--others", "--", f":(literal){hooks}") or "")
    return sorted(await git.ignored([path for path in fields(named or "") if not path.endswith("/")]))


def _copy(paths: list[str], stale: set[str], source: Path, target: Path) -> None:
    for path in paths:
        copy = target / path
        # The branch may have a file of that name, or a link that leads out of the worktree.
        if copy.parent.resolve().is_relative_to(target):
            if path in stale and copy.is_file() and not filecmp.cmp(source / path, copy):
                copy.unlink()
            if not os.path.lexists(copy):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source / path, copy, follow_symlinks=False)
