"""A new pane's worktree, and the folder of a session whose worktree has gone."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from roost import shapes
from roost.checkouts import queries
from roost.checkouts.location import project_of
from roost.checkouts.worktrees import making
from roost.errors import Conflict, Invalid
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.starting.plan import Caller
from roost.sandbox.launcher import Environment


@asynccontextmanager
async def provided(
    fleet: Fleet, pane: Pane, request: shapes.NewPane, caller: Caller, like: str | None, bases: Mapping[str, str | None]
) -> AsyncIterator[None]:
    """Move a new pane to the worktree that it asks for, if any. If the block fails, what was made is unmade."""
    asked, base, row, checkouts = request.get("worktree"), request.get("base"), pane.row, fleet.context.checkouts
    also = {path: bases.get(path) for path in request.get("also") or ()}
    if asked is None or asked is False:
        if also:
            raise Invalid("Further repositories go with a worktree.", "Add --worktree BRANCH.")
        if base is not None:
            raise Invalid("A base goes with a worktree.", "Add --worktree BRANCH.")
        yield
        return

    def on_setup() -> None:
        pane.set_state("starting", why_waiting="The project's setup is running.")

    environment = Environment(caller.env, caller.umask).adding(pane.work.variables).tagged("")
    options = making.WorktreeOptions(
        like or row.cwd, row.name if asked is True else asked, base, environment, bool(like), also
    )
    pane.work.making = task = asyncio.create_task(making.make(checkouts, options, fleet.users, on_setup))
    await asyncio.wait([task])
    if task.cancelled():
        raise Conflict(f"{row.name} was stopped during its setup.")
    trees, cwd = task.result()
    tree = trees[0]
    try:
        pane.amend("worktree.assigned", {"branch": tree.branch, "path": tree.path}, cwd=cwd, branch=tree.branch)
        yield
    except Exception:
        for each in reversed(trees):
            await making.give_up(checkouts, each, environment)
        raise
    making.keep(checkouts, trees)


def check_still_there(fleet: Fleet, folder: str) -> None:
    if not os.path.isdir(folder):
        home = project_of(folder, queries.repositories(fleet.db))
        if home != folder and os.path.isdir(home):
            raise Invalid(f"The session's folder, {folder}, is gone.", f"To go on in its repository, add --cwd {home}")
        raise Invalid(f"The session's folder, {folder}, is gone.", "Name another with --cwd.")
