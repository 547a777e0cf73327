"""Making worktrees for panes. A row comes before any change to the repository, and is `ready` once its pane runs."""

import asyncio
import itertools
import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from roost import shapes
from roost.errors import Conflict, Invalid, RoostError, Taken
from roost.panes.context import log
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.starting.plan import Caller
from roost.panes.work.pruning import changing, examine, forget, users
from roost.records import worktrees as known
from roost.records.worktrees import Worktree
from roost.system import processes
from roost.system.paths import Paths
from roost.text import CONTROL, excerpt
from roost.work import furnishing
from roost.work import project as projects
from roost.work.checkout import locate, project_of
from roost.work.git import Git, GitFailed
from roost.work.project import Project


@asynccontextmanager
async def provided(
    fleet: Fleet, pane: Pane, request: shapes.NewPane, caller: Caller, like: str | None = None
) -> AsyncIterator[None]:
    """Move a new pane to the worktree that it asks for, if any. If the block fails, what was made is unmade."""
    branch, base, row = request.get("worktree"), request.get("base"), pane.row
    if branch is None:
        if base is not None:
            raise Invalid("A base goes with a worktree.", "Add --worktree BRANCH.")
        yield
        return
    env = {**caller.env, "ROOST_PANE": row.name, "ROOST_PORT": str(row.port or "")}
    git, tree = Git(like or row.cwd, env, caller.umask), None
    try:
        async with changing:
            inside = await _subfolder(git, branch)
            project = projects.require(git.folder, fleet.context.paths)
            if like and await git.commit(f"refs/heads/{branch}"):
                raise Taken(f"The branch {branch} exists.", "Choose a new name.")
            tree = await _reusable(fleet, git, branch)
            if tree is None:
                planned, start = await _planned(fleet, git, project, branch, "HEAD" if like else base)
                tree = fleet.db.insert(planned)
                await _make(tree, start, making := replace(git, env={**env, processes.TAG: tree.tag}))
        if not tree.ready:
            if like and (source := locate(like)):
                await furnishing.carry(making.at(tree.path), source)
            await _furnish(pane, making.at(tree.path), project)
        cwd = folder if (folder := Path(tree.path, inside)).is_dir() else tree.path
        pane.amend("worktree.assigned", {"branch": branch, "path": tree.path}, cwd=str(cwd), branch=branch)
        yield
    except Exception:
        if tree and not tree.ready:
            async with changing:
                await _unmake(fleet, tree, git)
        raise
    fleet.db.update(tree, ready=True)


def check_still_there(fleet: Fleet, folder: str) -> None:
    """A session may be from a worktree that has since been removed."""
    if not os.path.isdir(folder):
        home = project_of(folder, known.repositories(fleet.db))
        if home != folder and os.path.isdir(home):
            raise Invalid(f"The session's folder, {folder}, is gone.", f"To go on in its repository, add --cwd {home}")
        raise Invalid(f"The session's folder, {folder}, is gone.", "Name another with --cwd.")


async def recover(fleet: Fleet) -> None:
    """Unmake what a daemon was making when it died. It follows the adoption of the panes."""
    for tree in known.half_made(fleet.db):
        await _end_git(tree)
        git = Git(tree.repository)
        half_made = not os.path.exists(f"{tree.path}/.git")
        with suppress(RoostError):  # git keeps a worktree locked until it has checked it out
            half_made |= any(fact.startswith("locked") for fact in (await git.worktrees()).get(tree.path, ["locked"]))
        if users(fleet, tree) or (not half_made and (await examine(fleet, tree))["kept"]):
            fleet.db.update(tree, ready=True)
        elif await _unmake(fleet, tree, git):
            fleet.start_report["repaired"].append(f"Removed the half-made worktree of {tree.branch}.")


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
        if not tree.ready:
            raise Taken(f"The worktree of {branch} is being set up for another pane.", "Choose another branch.")
        if others := users(fleet, tree):
            raise Taken(f"The worktree of {branch} belongs to {others[0]}.", f"To share it, use --cwd {path}.")
        if os.path.isdir(path):
            return tree
        await git.do("forget the deleted worktree", "worktree", "remove", path)
        fleet.db.delete(tree)
    return None


async def _planned(fleet: Fleet, git: Git, project: Project, branch: str, base: str | None) -> tuple[Worktree, str]:
    """Also what a new branch starts from: `base`; else the one remote branch of that name, as for `git switch`; else
    the project's base; else HEAD."""
    repository, here = next(iter(await git.worktrees())), locate(git.folder)
    new_branch = await git.commit(f"refs/heads/{branch}") is None
    remote = (await git.do("list branches", "for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")).split()
    tracked = remote[0] if new_branch and len(remote) == 1 and not base else None
    start = tracked or base or project.settings.base or "HEAD"
    if start.startswith("-") or CONTROL.search(start) or (commit := await git.commit(start)) is None:
        if start == "HEAD":
            raise Invalid(f"{repository} has no commit to branch from.", "Make a first commit.")
        raise Invalid(f"The base '{excerpt(start, 80)}' is no branch, tag or commit of {repository}.")
    parent = known.at(fleet.db, str(here.root)) if here else None
    candidates = (base, project.settings.base, parent and parent.onto, await git.branch())
    onto = await _first_branch(git, [name for name in candidates if name and name != branch])
    stem = _home(fleet.context.paths) / _plain(Path(project_of(git.folder)).name) / _plain(branch)[:60]
    paths = itertools.chain([str(stem)], (f"{stem}-{number}" for number in itertools.count(2)))
    path = next(each for each in paths if not os.path.lexists(each) and not known.at(fleet.db, each))
    tree = Worktree(repository=repository, path=path, branch=branch, base=commit, onto=onto, new_branch=new_branch)
    return tree, tracked or commit


async def _first_branch(git: Git, names: list[str]) -> str | None:
    """The first that is a local branch, where `origin/main` counts as `main`."""
    for name in names:
        for local in (name, *[name.partition("/")[2]] * bool(await git.commit(f"refs/remotes/{name}"))):
            if await git.maybe("show-ref", "--verify", f"refs/heads/{local}"):
                return local
    return None


def _home(paths: Paths) -> Path:
    """Many Makefiles and scripts break on a space in their path, and macOS has one in `Application Support`."""
    homes = (paths.state.resolve() / "worktrees", Path.home().resolve() / ".local/state/roost/worktrees")
    return next((home for home in homes if not re.search(r"\s", str(home))), homes[0])


def _plain(name: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", name)


async def _make(tree: Worktree, start: str, git: Git) -> None:
    if tree.new_branch:
        await git.do(f"create the branch {tree.branch}", "branch", tree.branch, start)
    await git.do(f"check out the worktree of {tree.branch}", "worktree", "add", "--quiet", tree.path, tree.branch)


async def _furnish(pane: Pane, git: Git, project: Project) -> None:
    if project.trusted and project.settings.setup:
        pane.set_state("starting", why_waiting="The project's setup is running.")
    pane.work.setup = setup = asyncio.create_task(furnishing.furnish(git, project))
    await asyncio.wait([setup])
    if setup.cancelled():
        raise Conflict(f"{pane.row.name} was stopped during its setup.")
    setup.result()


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
        forget(fleet, tree)
    except RoostError as error:
        log.error("The half-made worktree %s stays: %s", tree.path, error)
        return False
    return True


async def _end_git(tree: Worktree) -> None:
    await processes.end(await asyncio.to_thread(processes.tagged, tree.tag), grace=2)
