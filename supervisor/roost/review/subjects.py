"""What a command's NAME stands for: a pane's work, or that of a worktree, which need not have a pane."""

import os
from typing import NamedTuple

from roost import shapes
from roost.checkouts import queries, revisions
from roost.checkouts.changeset import Changeset, bare_environment
from roost.checkouts.rows import Worktree
from roost.errors import Conflict, Invalid, NotFound
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.starting import creation
from roost.records import panes, workplaces
from roost.sandbox.launcher import Environment
from roost.sandbox.rules import is_within
from roost.text import excerpt, suggestion


class Subject(NamedTuple):
    name: str
    changeset: Changeset  # of its first repository; `parts` has those of all
    pane: Pane | None  # for a branch, the pane that was last to work there, if it is still listed
    by_pane: bool

    @property
    def worktree(self) -> Worktree:
        if tree := self.changeset.worktree:
            return tree
        raise Invalid(f"{self.name} has no worktree to discard.", f"`roost rm {self.name}` removes the pane alone.")

    def changeset_of(self, turn: int | None) -> Changeset:
        """A shell may have had its turn in another checkout."""
        if (pane := self.pane) and self.by_pane and turn:
            for link in workplaces.changesets(pane.db, pane.id):
                if queries.of_turn(pane.db, link.changeset, turn):
                    return pane.context.checkouts.changeset(link.changeset)
        return self.changeset


async def named(fleet: Fleet, name: str) -> Subject:
    """A pane's name comes before a branch's."""
    if pane := fleet.panes.get(panes.id_of(fleet.db, name) or 0):
        return await of_pane(pane)
    if (tree := fleet.context.checkouts.worktree_named(name)) is None:
        known = [*(each.row.name for each in fleet.panes.values()), *(each.branch for each in queries.ready(fleet.db))]
        advice = suggestion(name, known) or "See `roost ls` and `roost worktrees`."
        raise NotFound(f"No pane is named '{excerpt(name, 80)}', and no worktree has that branch.", advice)
    changeset = fleet.context.checkouts.of_worktree(tree)
    there = [fleet.panes[author.id] for author in changeset.authors]
    for each in there:
        await each.catch_up()
    last = next((each for each in there if each.id == changeset.row.author), there[-1] if there else None)
    return Subject(tree.branch, changeset, last, by_pane=False)


async def of_pane(pane: Pane) -> Subject:
    """Once the turns that have ended are on record. Its folder may have become a repository since the last one."""

    async def arrive() -> None:
        if pane.launch and not pane.work.changesets:
            await pane.work.arrive(pane.launch)

    await pane.do(arrive)
    name, folder = pane.row.name, pane.launch.cwd if pane.launch else pane.row.cwd
    if own := pane.work.changesets:
        return Subject(name, own[0].parts[0], pane, by_pane=True)
    if pane.launch is None:
        raise Conflict(f"{name} is still starting.")
    what = "is not in a git repository" if os.path.isdir(folder) else "no longer exists"
    raise Invalid(f"The folder of {name}, {folder}, {what}.")


async def place_of(fleet: Fleet, name: str, caller: Environment | None) -> tuple[str, Environment]:
    """The folder and the environment for a command. A pane need not be in a repository for that."""
    if (pane := fleet.panes.get(panes.id_of(fleet.db, name) or 0)) is None:
        changeset = (await named(fleet, name)).changeset
        return changeset.root, changeset.environment(caller)
    await pane.catch_up()
    if own := pane.work.changesets:
        here = next((each for each in own if is_within(os.path.realpath(pane.row.cwd), each.root)), own[0])
        return pane.row.cwd, here.environment(caller).adding(pane.work.variables)
    known = Environment(*await pane.reachable().environment()) if pane.phase == "live" else caller
    return pane.row.cwd, (known or bare_environment()).adding(pane.work.variables).tagged("")


async def files_of(pane: Pane) -> list[shapes.ChangedFile]:
    changeset = (await of_pane(pane)).changeset
    return (await revisions.diff(pane.context.checkouts, changeset, None, patch=False))["files"]


def environment_of(caller: shapes.Caller | None) -> Environment | None:
    if caller is None or "env" not in caller:
        return None
    given = creation.caller_of(caller)
    return Environment(given.env, given.umask)
