"""Making worktrees. A row comes before any change to the repository, and is `ready` once its first author runs."""

import asyncio
import itertools
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from roost.checkouts import checks, hidden_edits, hooks, queries, submodules, trash
from roost.checkouts import project as projects
from roost.checkouts.changeset import bare_environment
from roost.checkouts.checkout import explained
from roost.checkouts.git import Git, GitFailed
from roost.checkouts.location import locate, project_of
from roost.checkouts.project import Project
from roost.checkouts.registry import Checkouts
from roost.checkouts.rows import Worktree
from roost.checkouts.worktrees import further, pruning, removing, worktree_setup
from roost.checkouts.worktrees.removing import Users
from roost.errors import Invalid, RoostError, Taken
from roost.sandbox import clone, launcher
from roost.sandbox.launcher import Environment
from roost.text import control_in, excerpt

log = logging.getLogger("roost")


@dataclass(frozen=True)
class WorktreeOptions:
    folder: str  # any of the repository
    branch: str
    base: str | None
    environment: Environment
    like: bool = False  # it starts as that folder is now, with what is not committed
    also: Mapping[str, str | None] = field(default_factory=dict)  # further repositories, with any base of their own


async def make(
    checkouts: Checkouts, options: WorktreeOptions, users: Users, on_setup: Callable[[], object] = lambda: None
) -> tuple[list[Worktree], str]:
    """Returns a worktree for each repository, and the folder that matches the one asked from.

    `keep` or `give_up` must follow. If this fails or is cancelled, all that was made is unmade.
    """
    made: list[tuple[Worktree, WorktreeOptions]] = []
    try:
        inside = await _subfolder(Git(options.folder, options.environment), options.branch)
        others = _further_options(checkouts, options)
        await _claim(checkouts, options, users, made, several=bool(others))
        for each in await _lacking(checkouts, made[0][0], options, others):
            await _claim(checkouts, each, users, made, several=True)
        await _fill_all(checkouts, [(tree, each) for tree, each in made if not tree.ready], on_setup)
    except BaseException as error:
        for tree, _ in reversed(made):
            await give_up(checkouts, tree, options.environment)
        raise explained(error) if isinstance(error, OSError) else error from None
    own = made[0][0].path
    return [tree for tree, _ in made], str(folder) if (folder := Path(own, inside)).is_dir() else own


def keep(checkouts: Checkouts, trees: Iterable[Worktree]) -> None:
    with checkouts.db.transaction():
        for tree in trees:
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
    said, environment = [], bare_environment()
    begun = defaultdict[str, list[Worktree]](list)
    for tree in (each for each in queries.worktrees(checkouts.db) if not each.ready):
        await launcher.end_tagged(tree.tag)
        begun[tree.shared_folder or tree.path].append(tree)
    for trees in begun.values():
        half_made = any([await _is_half_made(tree, environment) for tree in trees])
        if users(trees[0].path) or (not half_made and await pruning.why_kept(checkouts, trees[0], users)):
            keep(checkouts, trees)
        elif all([await give_up(checkouts, tree, environment) for tree in reversed(trees)]):
            said.append(f"Removed the half-made worktree of {trees[0].branch}.")
    return said


async def _is_half_made(tree: Worktree, environment: Environment) -> bool:
    half_made = not os.path.exists(f"{tree.path}/.git")
    with suppress(RoostError):
        facts = (await Git(tree.repository, environment).worktrees()).get(tree.path, ["locked"])
        half_made |= any(fact.startswith("locked") for fact in facts)
    return half_made


def _further_options(checkouts: Checkouts, options: WorktreeOptions) -> list[WorktreeOptions]:
    """A copy of work has all the repositories of that work."""
    source = locate(options.folder) if options.like else None
    copied = queries.beside(checkouts.db, str(source.root)) if source else []
    bases = dict.fromkeys(copied) | dict(options.also)
    named = further.located(options.folder, bases)
    return [replace(options, folder=folder, base=bases.get(folder), also={}) for folder in named]


async def _lacking(
    checkouts: Checkouts, first: Worktree, options: WorktreeOptions, asked: list[WorktreeOptions]
) -> list[WorktreeOptions]:
    """Those that have yet to get a worktree beside `first`. Work that is taken up again has the repositories it had."""
    had = [tree for tree in queries.together(checkouts.db, first) if tree.id != first.id]
    known = (replace(options, folder=tree.repository, base=None, also={}) for tree in had)
    there = {tree.repository for tree in had if os.path.isdir(tree.path)}
    lacking: dict[str, WorktreeOptions] = {}
    for each in (*asked, *known):
        git = Git(each.folder, each.environment)
        if (repository := await git.main_worktree()) not in there:
            lacking.setdefault(repository, replace(each, base=each.base or await _if_named(git, options.base)))
    return list(lacking.values())


async def _if_named(git: Git, base: str | None) -> str | None:
    """The first repository's base counts in a further one that has a branch or a tag of that name."""
    if base and any(await git.commits(*(f"refs/{kind}/{base}" for kind in ("heads", "remotes", "tags")))):
        return base
    return None


async def _claim(
    checkouts: Checkouts,
    options: WorktreeOptions,
    users: Users,
    made: list[tuple[Worktree, WorktreeOptions]],
    *,
    several: bool,
) -> None:
    """Add one repository's worktree to `made`: an earlier author's, or a new one that has no files yet."""
    db, git, first = checkouts.db, Git(options.folder, options.environment), made[0][0] if made else None
    project, repository = projects.require(git.folder, checkouts.services.paths), await git.main_worktree()
    async with checkouts.services.changing_worktrees[repository]:
        if options.like and await git.commit(f"refs/heads/{options.branch}"):
            raise Taken(f"The branch {options.branch} exists in {repository}.", "Choose a new name.")
        earlier = await _earlier(checkouts, git, options.branch, users)
        if earlier and first and earlier.shared_folder != first.shared_folder:
            raise Taken(
                f"{repository} has other work on {options.branch}, at {earlier.path}.", "Choose another branch."
            )
        if earlier and os.path.isdir(earlier.path):
            if several and not earlier.shared_folder:
                fix = f"Choose another branch. Or land its work, and run `roost worktrees prune {options.branch}`."
                raise Taken(f"The worktree of {options.branch} was made for one repository, and can take no more.", fix)
            if options.base and options.base != earlier.branch and (onto := await _first_branch(git, [options.base])):
                earlier = db.update(earlier, onto=onto)
            made.append((earlier, options))
            return
        if earlier:
            await removing.check_removable(checkouts.of_worktree(earlier), earlier)
            await git.do("forget the deleted worktree", "worktree", "remove", earlier.path)
            removing.forget(checkouts, earlier)
        tree, start = await _planned(checkouts, git, project, repository, options)
        if earlier and earlier.onto and not options.base:
            tree = replace(tree, onto=earlier.onto)
        if earlier and earlier.shared_folder:
            tree = replace(tree, path=earlier.path, shared_folder=earlier.shared_folder, position=earlier.position)
        elif several:
            tree = _side_by_side(tree, project, queries.together(db, first) if first else [])
        made.append((tree := db.insert(tree), options))
        await _add(Git(options.folder, options.environment.tagged(tree.tag)), tree, start)


def _side_by_side(tree: Worktree, project: Project, others: Sequence[Worktree]) -> Worktree:
    """The folder that the first would have had to itself holds them all."""
    shared, location = os.path.dirname(others[0].path) if others else tree.path, locate(project.root)
    assert location
    taken = [*(os.path.basename(each.path) for each in others), *(each.name for each in Path(shared).glob("*"))]
    path = os.path.join(shared, further.folder_name(location, taken))
    return replace(tree, path=path, shared_folder=shared, position=others[-1].position + 1 if others else 0)


async def _subfolder(git: Git, branch: str) -> str:
    """Where the folder lies in its repository, once both that and the branch's name are found sound."""
    try:
        inside = await git.do(f"find a git repository at {git.folder}", "rev-parse", "--show-prefix")
    except GitFailed as error:
        raise Invalid(error.message) from None
    # The check prints the name as git would take it, and `@{-1}` would be another branch.
    if control_in(branch) or await git.maybe("check-ref-format", "--branch", branch) != branch:
        raise Invalid(f"'{excerpt(branch, 80)}' cannot be the name of a branch.")
    return inside


async def _earlier(checkouts: Checkouts, git: Git, branch: str, users: Users) -> Worktree | None:
    """The worktree that an earlier author left on this branch. Its folder may have been deleted."""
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
        return tree
    return None


async def _planned(
    checkouts: Checkouts, git: Git, project: Project, repository: str, options: WorktreeOptions
) -> tuple[Worktree, str]:
    """Also what a new branch starts from: `base`; else the one remote branch of that name, as for `git switch`; else
    the project's base; else HEAD."""
    db, branch, base, here = checkouts.db, options.branch, "HEAD" if options.like else options.base, locate(git.folder)
    new_branch = await git.commit(f"refs/heads/{branch}") is None
    remote = (await git.do("list branches", "for-each-ref", "--format=%(refname)", f"refs/remotes/*/{branch}")).split()
    tracked = remote[0] if new_branch and len(remote) == 1 and not base else None
    start = tracked or base or project.settings.base or "HEAD"
    if start.startswith("-") or control_in(start) or (commit := await git.commit(start)) is None:
        if start == "HEAD":
            raise Invalid(f"{repository} has no commit to branch from.", "Make a first commit.")
        raise Invalid(f"The base '{excerpt(start, 80)}' is no branch, tag or commit of {repository}.")
    parent = queries.worktree_at(db, str(here.root)) if here else None
    candidates = (base, project.settings.base, parent and parent.onto, await git.branch())
    onto = await _first_branch(git, [name for name in candidates if name and name != branch])
    home = trash.worktrees_home(checkouts.services.paths) / trash.plain(Path(project_of(git.folder)).name)
    stem = home / trash.plain(branch)
    paths = itertools.chain([str(stem)], (f"{stem}-{number}" for number in itertools.count(2)))
    taken = {each.shared_folder or each.path for each in queries.worktrees(db)}
    path = next(each for each in paths if not os.path.lexists(each) and each not in taken)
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


async def _is_the_users(git: Git, options: WorktreeOptions, project: Project) -> bool:
    """Whether a new worktree holds only what the main checkout has, and no sandboxed agent has worked in that."""
    main, head = locate(project.root), await git.at(project.root).commit("HEAD")
    if options.like or not (main and head) or (main.git_dir / clone.MARK).exists():
        return False
    return await git.contains(head, "HEAD")


async def _fill_all(
    checkouts: Checkouts, new: list[tuple[Worktree, WorktreeOptions]], on_setup: Callable[[], object]
) -> None:
    """All have their files before any setup runs, and the first is set up last, as it may be built on the others."""
    paths, filled = checkouts.services.paths, []
    for tree, options in new:
        project = projects.require(options.folder, paths)
        git = Git(
            tree.path, replace(options.environment.tagged(tree.tag), beside=queries.beside(checkouts.db, tree.path))
        )
        filled.append((git, project, await _fill(checkouts, git, tree, options, project)))
    # A setup may run what is in any of them, and those that were there before hold an agent's work.
    users_own = all(each for *_, each in filled) and all(len(git.environment.beside) < len(new) for git, *_ in filled)
    for git, project, _ in reversed(filled):
        if project.trusted and project.settings.setup:
            on_setup()
        await worktree_setup.set_up(git, project, paths if project.confined and not users_own else None)
        if project.trusted and project.settings.setup:
            await hidden_edits.note_setup(git, checkouts.at(git.folder).location)


async def _fill(checkouts: Checkouts, git: Git, tree: Worktree, options: WorktreeOptions, project: Project) -> bool:
    """Returns whether what it holds is the user's own."""
    step = f"check out the worktree of {tree.branch}"
    users_own, location = await _is_the_users(git, options, project), locate(tree.path)
    if project.confined and not users_own and location:
        git = await hooks.for_agents_work(git, location, project, checkouts.services.paths)
    await worktree_setup.check_out(git, step)
    head = await git.do(step, "rev-parse", "HEAD")
    await git.do(step, "hook", "run", "--ignore-missing", "post-checkout", "--", "0" * len(head), head, "1")
    await git.do(step, "worktree", "unlock", tree.path)
    with suppress(GitFailed):  # its remote may be out of reach, and the project's setup may have its own way
        await submodules.follow(git, project.root)
    if options.like and (source := locate(options.folder)):
        await worktree_setup.carry(git, source, checkouts.services.paths)
    return users_own
