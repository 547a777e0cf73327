"""One task for several agents, each in a worktree, and how their results compare."""

import asyncio
import itertools
import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress

from roost import shapes
from roost.catalog import registry
from roost.checkouts import project, queries
from roost.checkouts.git import Git
from roost.checkouts.worktrees import pruning
from roost.errors import NotFound, RoostError
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.panes.starting import creation
from roost.records import spending, turns
from roost.records.database import Database
from roost.review import subjects
from roost.sandbox.launcher import Environment
from roost.sandbox.rules import is_within
from roost.text import excerpt


async def start(
    fleet: Fleet, racers: Sequence[str], prompt: str, team: str | None, shared: shapes.NewPane
) -> list[shapes.Pane]:
    """Each racer is VENDOR or VENDOR:MODEL. None gets the prompt until all have started."""
    text, root = messages.worded(prompt, None), project.require(shared.get("cwd") or "", fleet.context.paths).root
    vendors, _, models = zip(*(racer.partition(":") for racer in racers), strict=True)
    for vendor in vendors:
        registry.vendor(vendor)
    git = Git(str(root), Environment(shared["env"]))
    branches = (await git.do("list branches", "for-each-ref", "--format=%(refname:lstrip=2)")).split("\n")
    rows = [pane.row for pane in fleet.panes.values()]
    taken = {*branches, *(row.name for row in rows)}
    team = team or _spare("race", {*(name.partition("-")[0] for name in taken), *(row.team for row in rows)}, "")
    names: list[str] = []
    for vendor in vendors:
        names.append(_spare(f"{team}-{vendor}", {*taken, *names}, "-"))
    requests: list[shapes.NewPane] = [
        {**shared, "vendor": vendor, "model": model or None, "name": name, "worktree": name, "team": team}
        for vendor, model, name in zip(vendors, models, names, strict=True)
    ]
    results = await asyncio.gather(*(creation.create(fleet, each) for each in requests), return_exceptions=True)
    panes = [each for each in results if isinstance(each, Pane)]
    for failure in (each for each in results if isinstance(each, BaseException)):
        for pane in panes:
            await pruning.prune(fleet.context.checkouts, [(await fleet.remove(pane))["name"]], fleet.users)
        raise failure
    with fleet.db.transaction():
        race = os.urandom(8).hex()
        for tree in queries.worktrees(fleet.db):
            if any(pane.row.branch == tree.branch and is_within(pane.row.cwd, tree.path) for pane in panes):
                fleet.db.update(tree, race=race)
        messages.enqueue(fleet, panes, text, None)
    await asyncio.gather(*(pane.catch_up() for pane in panes))
    return [pane.view() for pane in panes]


async def compare(fleet: Fleet, team: str) -> list[shapes.Standing]:
    if members := [pane for pane in fleet.panes.values() if pane.row.team == team]:
        return await asyncio.gather(*map(_standing, members))
    raise NotFound(f"No pane is in the team '{excerpt(team, 80)}'.", "`roost race` makes a team.")


async def _standing(pane: Pane) -> shapes.Standing:
    with suppress(RoostError):  # outside a repository, its cost and time still compare
        await subjects.files_of(pane)
    cost = await pane.db.read_aside(_cost, pane.id, pane.context.config().prices)
    view, (seconds, outcome) = pane.view(), turns.effort(pane.db, pane.row, time.time())
    return shapes.Standing(
        pane=view["name"],
        vendor=view["vendor"],
        model=pane.row.model,
        branch=view["branch"],
        state=view["state"],
        outcome=outcome,
        changes=view["changes"],
        check=view["check"],
        checking=view["checking"],
        tokens=view["usage"]["input"] + view["usage"]["output"],
        cost=cost,
        seconds=seconds,
    )


def _cost(db: Database, pane: int, prices: spending.Prices) -> float | None:
    costs = [spending.cost(call, prices) for call in spending.of_pane(db, pane)]
    return None if None in costs else sum(filter(None, costs), 0.0)


def _spare(stem: str, taken: Collection[str | None], joint: str) -> str:
    names = itertools.chain([stem], (f"{stem}{joint}{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
