"""Making worktrees. A row comes before any change to the repository, and is `ready` once its first author runs."""

import asyncio
import itertools
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from roost.checkouts import checks, hooks, queries, submodules, trash
from roost.checkouts import project as projects
from roost.checkouts.changeset import harmless
from roost.checkouts.checkout import explained
from roost.checkouts.git import Git, GitFailed
from roost.checkouts.location import locate, project_of
from roost.checkouts.project import Project
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Worktree
from roost.checkouts.worktrees import pruning, removing, worktree_setup
from roost.checkouts.worktrees.removing import Users
from roost.errors import Invalid, RoostError, Taken
from roost.sandbox import clone, launcher
from roost.sandbox.launcher import Environment
from roost.text import CONTROL, excerpt

log = logging.getLogger("roost")


@dataclass(frozen=True)
class Wish:
    folder: str  # any of the repository
    branch: str
    base: str | None
    environment: Environment
    like: bool = False  # it starts as that folder is now, with what is not committed


async def make(
    checkouts: Checkouts, wish: Wish, users: Users, on_setup: Callable[[], object] = lambda: None
) -> tuple[Worktree, str]:
    """Returns it, and its folder that matches the one asked from. `keep` or `give_up` must follow.

    If this fails or is cancelled, what was made is unmade.
    """
    git, tree = Git(wish.folder, wish.environment), None
    try:
        inside = await _subfolder(git, wish.branch)
        project, repository = projects.require(git.folder, checkouts.services.paths), next(iter(await git.worktrees()))
        async with checkouts.services.changing_worktrees[repository]:
            if wish.like and await git.commit(f"refs/heads/{wish.branch}"):
                raise Taken(f"The branch {wish.branch} exists.", "Choose a new name.")
            tree = await _reusable(checkouts, git, wish.branch, users)
            if tree is None:
                planned, start = await _planned(checkouts, git, project, repository, wish)
                tree = checkouts.db.insert(planned)
                git = Git(wish.folder, wish.environment.tagged(tree.tag))
                await _add(git, tree, start)
            elif wish.base and wish.base != tree.branch and (onto := await _first_branch(git, [wish.base])):
                tree = checkouts.db.update(tree, onto=onto)
        if not tree.ready:
            await _fill(checkouts, git.at(tree.path), tree, wish, project, on_setup)
    except BaseException as error:
        if tree:
            await give_up(checkouts, tree, wish.environment)
        raise explained(error) if isinstance(error, OSError) else error from None
    return tree, str(folder) if (folder := Path(tree.path, inside)).is_dir() else tree.path


def keep(checkouts: Checkouts, tree: Worktree) -> None:
    checkouts.db.update(tree, ready=True)


async def give_up(checkouts: Checkouts, tree: Worktree, environment: Environment) -> bool:
    """Unmake one that nobody has worked in. If this fails the row stays, and the daemon's next start tries again."""
    if tree.ready:
        return False
    git = Git(tree.repository, environment)
    await launcher.end_tagged(tree.tag)
    await asyncio.to_thread(trash.delete, Path(tree.path))
    try:
        async with checkouts.services.changing_worktrees[tree.repository]:
            if os.path.isdir(tree.repository) and tree.path in await git.worktrees():
                await git.do("forget the worktree", "worktree", "remove", "--force", "--force", tree.path)
        if tree.new_branch and await git.commit(ref := f"refs/heads/{tree.branch}") == tree.base:
            await git.do("delete the branch", "update-ref", "-d", ref, tree.base)
            await git.maybe("config", "--remove-section", f"branch.{tree.branch}")
        removing.forget(checkouts, tree)
    except RoostError as error:
        log.error("The half-made worktree %s stays: %s", tree.path, error)
        return False
    return True


async def throw_away(checkouts: Checkouts, tree: Worktree) -> None:
    """For a copy that was only ever to be read."""
    changeset = checkouts.of_worktree(tree)
    await checks.cancel(changeset)
    environment = changeset.environment()
    if await give_up(checkouts, replace(tree, ready=False), environment):
        await Git(tree.repository, environment).maybe("branch", "-D", tree.branch)


async def recover(checkouts: Checkouts, users: Users) -> list[str]:
    """Unmake what a daemon was making when it died, unless there is work in it. Returns what it did."""
    said, environment = [], Environment(harmless(os.environ))
    for tree in (each for each in queries.worktrees(checkouts.db) if not each.ready):
        await launcher.end_tagged(tree.tag)
        half_made = not os.path.exists(f"{tree.path}/.git")
        with suppress(RoostError):
            facts = (await Git(tree.repository, environment).worktrees()).get(tree.path, ["locked"])
            half_made |= any(fact.startswith("locked") for fact in facts)
        if users(tree.path) or (not half_made and (await pruning.examine(checkouts, tree, users))["kept"]):
            keep(checkouts, tree)
        elif await give_up(checkouts, tree, environment):
            said.append(f"Removed the half-made worktree of {tree.branch}.")
    return said


async def _subfolder(git: Git, branch: str) -> str:
    """Where the folder lies in its repository, once both that and the branch's name are found sound."""
    try:
        inside = await git.do(f"find a git repository at {git.folder}", "rev-parse", "--show-prefix")
    except GitFailed as error:
        raise Invalid(error.message) from None
    # The check prints the name as git would take it, and `@{-1}` would be another branch.
    if CONTROL.search(branch) or await git.maybe("check-ref-format", "--branch", branch) != branch:
        raise Invalid(f"'{excerpt(branch, 80)}' cannot be the name of a branch.")
    return inside


async def _reusable(checkouts: Checkouts, git: Git, branch: str, users: Users) -> Worktree | None:
    """The worktree that an earlier author left on this branch."""
    for path, facts in (await git.worktrees()).items():
        if f"branch refs/heads/{branch}" not in facts:
            continue
        tree = queries.worktree_at(checkouts.db, path)
        if tree is None:
            raise Taken(f"The branch {branch} is checked out at {path}.", "Choose another, or use --cwd.")
        if not tree.ready:
            raise Taken(f"The worktree of {branch} is being set up for another pane.", "Choose another branch.")
        if others := users(path):
            raise Taken(f"The worktree of {branch} belongs to {others[0]}.", f"To share it, use --cwd {path}.")
        checkouts.at(path).check_not_landing()
        if os.path.isdir(path):
            return tree
        await removing.check_removable(checkouts.of_worktree(tree), tree)
        await git.do("forget the deleted worktree", "worktree", "remove", path)
        removing.forget(checkouts, tree)
    return None


async def _planned(
    checkouts: Checkouts, git: Git, project: Project, repository: str, wish: Wish
) -> tuple[Worktree, str]:
    """Also what a new branch starts from: `base`; else the one remote branch of that name, as for `git switch`; else
    the project's base; else HEAD."""
    db, branch, base, here = checkouts.db, wish.branch, "HEAD" if wish.like else wish.base, locate(git.folder)
    new_branch = await git.commit(f"refs/heads/{branch}") is None
    remote = (await git.do("list branches", "for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")).split()
    tracked = remote[0] if new_branch and len(remote) == 1 and not base else None
    start = tracked or base or project.settings.base or "HEAD"
    if start.startswith("-") or CONTROL.search(start) or (commit := await git.commit(start)) is None:
        if start == "HEAD":
            raise Invalid(f"{repository} has no commit to branch from.", "Make a first commit.")
        raise Invalid(f"The base '{excerpt(start, 80)}' is no branch, tag or commit of {repository}.")
    parent = queries.worktree_at(db, str(here.root)) if here else None
    candidates = (base, project.settings.base, parent and parent.onto, await git.branch())
    onto = await _first_branch(git, [name for name in candidates if name and name != branch])
    home = trash.worktrees_home(checkouts.services.paths) / trash.plain(Path(project_of(git.folder)).name)
    stem = home / trash.plain(branch)
    paths = itertools.chain([str(stem)], (f"{stem}-{number}" for number in itertools.count(2)))
    path = next(each for each in paths if not os.path.lexists(each) and not queries.worktree_at(db, each))
    tree = Worktree(repository=repository, path=path, branch=branch, base=commit, onto=onto, new_branch=new_branch)
    return tree, tracked or commit


async def _first_branch(git: Git, names: list[str]) -> str | None:
    """The first that is a local branch, where `origin/main` counts as `main`."""
    for name in names:
        is_remote = await git.commit(f"refs/remotes/{name}")
        for local in (name, name.partition("/")[2]) if is_remote else (name,):
            if await git.maybe("show-ref", "--verify", f"refs/heads/{local}"):
                return local
    return None


async def _add(git: Git, tree: Worktree, start: str) -> None:
    """It is locked until it has its files, which is how the next daemon knows a half-made one."""
    if tree.new_branch:
        await git.do(f"create the branch {tree.branch}", "branch", tree.branch, start)
    adding = ("worktree", "add", "--quiet", "--no-checkout", "--lock", tree.path, tree.branch)
    await git.do(f"add the worktree of {tree.branch}", *adding)


async def _is_the_users(git: Git, wish: Wish, project: Project) -> bool:
    """Whether a new worktree holds only what the main checkout has, and no sandboxed agent has worked in that."""
    main, head = locate(project.root), await git.at(project.root).commit("HEAD")
    if wish.like or not (main and head) or (main.git_dir / clone.MARK).exists():
        return False
    return await git.contains(head, "HEAD")


async def _fill(
    checkouts: Checkouts, git: Git, tree: Worktree, wish: Wish, project: Project, on_setup: Callable[[], object]
) -> None:
    step = f"check out the worktree of {tree.branch}"
    paths, location = checkouts.services.paths, locate(tree.path)
    sandbox = paths if project.confined and not await _is_the_users(git, wish, project) else None
    plain = git
    if sandbox and location:
        git = await hooks.for_agents_work(git, location, project, paths)
    await worktree_setup.check_out(git, step)
    head = await git.do(step, "rev-parse", "HEAD")
    await git.do(step, "hook", "run", "--ignore-missing", "post-checkout", "--", "0" * len(head), head, "1")
    await git.do(step, "worktree", "unlock", tree.path)
    with suppress(GitFailed):  # its remote may be out of reach, and the project's setup may have its own way
        await submodules.follow(git, project.root)
    if wish.like and (source := locate(wish.folder)):
        await worktree_setup.carry(git, source, checkouts.services.paths)
    if project.trusted and project.settings.setup:
        on_setup()
    await worktree_setup.set_up(plain, project, sandbox)
