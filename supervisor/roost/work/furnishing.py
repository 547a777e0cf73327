"""What a new worktree needs besides its commits: ignored files, the project's setup, or another folder's edits."""

import asyncio
import shutil
from pathlib import Path

from roost.errors import RoostError
from roost.work import restoring, running
from roost.work.checkout import Checkout
from roost.work.commits import everything
from roost.work.git import Git, fields
from roost.work.project import Project

INCLUDE = ".worktreeinclude"
SETUP_LIMIT = 1800  # seconds
SHOWN = 20  # lines of a failed setup


async def furnish(git: Git, project: Project) -> None:
    """`git` is at the worktree's root."""
    wanted = await _ignored_files(git.at(project.root), project)
    try:
        await asyncio.to_thread(_copy, wanted, project.root, Path(git.folder))
    except OSError as error:
        raise RoostError(f"Could not copy a file to the worktree: {error}.") from None
    if project.trusted and (setup := project.settings.setup):
        ran = await running.run_line(setup, git.folder, git.env, git.umask, SETUP_LIMIT)
        if ran["exit_code"] != 0:
            status = "" if ran["exit_code"] is None else f" with status {ran['exit_code']}"
            said = "".join(f"\n  {line}" for line in ran["output"].splitlines()[-SHOWN:])
            raise RoostError(f"The project's setup, `{setup}`, failed{status}.{said}")


async def carry(git: Git, source: Checkout) -> None:
    """Give a worktree that is at the same commit as `source` its uncommitted and untracked files."""
    await restoring.restore(git, await git.tree("HEAD"), await everything(git.at(source.root), source))


async def _ignored_files(git: Git, project: Project) -> list[str]:
    """Those that `copy` or `.worktreeinclude` names. One that git does not ignore would be landed with the work."""
    patterns = [f"--exclude=/{pattern.removeprefix('./').lstrip('/')}" for pattern in project.settings.copy]
    if (project.root / INCLUDE).is_file():
        patterns.append(f"--exclude-from={INCLUDE}")
    named = await git.maybe("ls-files", "-z", "--others", "--ignored", *patterns) if patterns else None
    files = [path for path in fields(named or "") if not path.endswith("/")]
    return sorted(await restoring.ignored(git, files)) if files else []


def _copy(paths: list[str], source: Path, target: Path) -> None:
    for path in paths:
        copy = target / path
        # The branch may have a file of that name, or a link that leads out of the worktree.
        if not (copy.exists() or copy.is_symlink()) and copy.resolve().is_relative_to(target):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source / path, copy, follow_symlinks=False)
