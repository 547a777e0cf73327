"""A project's file: trusting it, starting its panes, and saving them to it."""

import asyncio
import os
import shlex
from collections.abc import Iterator
from functools import partial

from roost import shapes
from roost.catalog import SHELL
from roost.checkouts import checks, confining
from roost.checkouts import project as projects
from roost.checkouts.location import project_of
from roost.checkouts.project import Project, SavedPane, Settings
from roost.config import VendorDefaults
from roost.errors import Conflict, Invalid, RoostError, Taken
from roost.limits import saved_budgets
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.starting import creation
from roost.panes.starting.plan import Caller
from roost.projects import saving
from roost.records import layout, panes
from roost.sandbox import grants
from roost.sandbox.rules import is_within

BY_SHELL = ["sh", "-c"]


def with_file(fleet: Fleet, folder: str) -> Project:
    project = projects.require(folder, fleet.context.paths)
    if project.content is None:
        raise Invalid(f"There is no {project.file}.", "Write one, or have `roost save` write it.")
    return project


async def trust(fleet: Fleet, folder: str, *, revoke: bool, sandbox: bool) -> shapes.Trust:
    """A project with no file may still have hooks to opt out, and hosts to forget."""
    paths = fleet.context.paths
    project = with_file(fleet, folder) if sandbox and not revoke else projects.require(folder, paths)
    if sandbox and not revoke and (project.settings.check or project.settings.setup):
        await asyncio.to_thread(confining.engine_for_commands, paths)
    projects.trust(project.file, None if revoke else project.content, paths)
    projects.confine(project.file, sandbox or revoke, paths)
    if revoke:
        grants.forget(paths, project_of(folder))
    for changeset in fleet.context.checkouts.changesets():
        if revoke or changeset.row.warning:
            checks.warn_if_untrusted(changeset)
    commands = list(_commands(project.settings))
    return shapes.Trust(file=str(project.file), trusted=not revoke, commands=commands, sandbox=sandbox or revoke)


async def up(fleet: Fleet, folder: str, caller: Caller, *, dry_run: bool) -> list[shapes.Started]:
    project = with_file(fleet, folder)
    if not project.settings.panes:
        raise Invalid(f"{project.file} lists no panes.", "`roost save` writes the ones that you have.")
    if not (project.trusted or dry_run):
        raise project.distrust("its panes do not start")
    async with fleet.bringing_up:
        results = [await _bring_up(fleet, project, saved, caller, dry_run) for saved in project.settings.panes]
    ids = {pane.row.name: pane.id for pane in fleet.panes.values()}
    started = {each["pane"] for each in results if each["action"] == "start" and not (dry_run or each["error"])}
    if fresh := [saved for saved in project.settings.panes if saved.name in started and saved.name in ids]:
        document = layout.load(fleet.db)["document"]
        layout.save(fleet.db, {**document, "tabs": saving.placed(document.get("tabs"), fresh, ids)})
    return results


async def save(fleet: Fleet, folder: str) -> shapes.Saved:
    """A file that was trusted, or is new, is trusted afterwards: all that is added to it is running already."""
    project, home = projects.require(folder, fleet.context.paths), project_of(folder)
    own = [pane for pane in fleet.panes.values() if pane.view()["project"] == home]
    described = {pane.id: _described(pane, project) for pane in own if not (pane.row.depth or pane.row.owner)}
    if not described:
        raise Conflict(f"No pane works in {home}, so there is nothing to save.")
    arranged = saving.arranged(layout.load(fleet.db)["document"].get("tabs"), described)
    rows = {pane.row.name: pane.row for pane in own}
    arranged = list(saved_budgets.added_to(arranged, rows))
    content = await asyncio.to_thread(saving.write, project, arranged)
    saved_budgets.note(fleet.db, str(project.file), arranged, rows)
    if trusted := project.trusted or project.content is None:
        projects.trust(project.file, content, fleet.context.paths)
    return shapes.Saved(file=str(project.file), panes=[each.name for each in arranged], trusted=trusted)


async def _bring_up(fleet: Fleet, project: Project, saved: SavedPane, caller: Caller, dry_run: bool) -> shapes.Started:
    pane = fleet.panes.get(panes.id_of(fleet.db, saved.name) or 0)
    told = shapes.Started(pane=saved.name, action="start", error=None)
    try:
        if pane and (other := pane.view()["project"]) != project_of(str(project.root)):
            raise Taken(f"A pane of {other} has that name.", "Rename one of them.")
        if pane:
            told["action"] = "resume" if pane.phase == "exited" and not pane.row.restart_at else "none"
        if pane and told["action"] == "resume" and not dry_run:
            await pane.resume(caller)
        elif not (pane or dry_run):
            under_budget = partial(saved_budgets.take_up, fleet.db, str(project.file), saved)
            await creation.create(fleet, _request(project, saved, caller), prepare=under_budget)
    except RoostError as error:
        told["error"] = str(error)
    return told


def _request(project: Project, saved: SavedPane, caller: Caller) -> shapes.NewPane:
    return shapes.NewPane(
        vendor=saved.vendor or SHELL,
        name=saved.name,
        args=[*BY_SHELL, saved.command] if saved.command else list(saved.args),
        cwd=os.path.normpath(project.root / (saved.cwd or "")),
        model=saved.model,
        prompt=saved.prompt,
        worktree=saved.worktree,
        also=[os.path.normpath(project.root / os.path.expanduser(path)) for path in saved.also],
        team=saved.team,
        account=saved.account,
        restart=saved.restart,
        mcp=saved.mcp,
        gateway=saved.gateway or None,
        sandbox=saved.sandbox or None,
        env=dict(caller.env),
        umask=caller.umask,
    )


def _described(pane: Pane, project: Project) -> SavedPane:
    """Less what the user's own config adds to each launch."""
    row, plain = pane.row, pane.row.vendor == SHELL
    trees = [tree for each in pane.work.changesets if row.branch and (tree := each.worktree)]
    tree = next(
        (each for each in trees if is_within(os.path.realpath(row.cwd), each.path)), trees[0] if trees else None
    )
    usual = pane.context.config().vendors.get(row.vendor, VendorDefaults())
    args = row.args[len(usual.args) :] if tuple(row.args[: len(usual.args)]) == usual.args else row.args
    folder = os.path.relpath(os.path.realpath(row.cwd), tree.path if tree else project.root)
    return SavedPane(
        name=row.name,
        command=(args[2] if args[:-1] == BY_SHELL else shlex.join(args) or None) if plain else None,
        vendor=None if plain else row.vendor,
        model=None if row.model == usual.model else row.model,
        args=() if plain else tuple(args),
        prompt=next((saved.prompt for saved in project.settings.panes if saved.name == row.name), None),
        cwd=None if folder == "." else folder,
        worktree=row.branch,
        also=tuple(os.path.relpath(project_of(each.repository), project.root) for each in trees if each != tree),
        team=row.team,
        account=row.account,
        restart=row.restart,
        mcp=row.mcp,
        gateway=row.gateway and not usual.gateway,
        sandbox=row.sandbox and not usual.sandbox,
    )


def _commands(settings: Settings) -> Iterator[str]:
    yield from (f"{key}: {command}" for key in ("setup", "check") if (command := getattr(settings, key)))
    if settings.tasks.then == "land":
        yield "tasks: each lands by itself once it passes"
    if settings.tasks.then == "pr":
        yield "tasks: each is pushed, as a pull request, once it passes"
    for pane in settings.panes:
        yield f"pane {pane.name}: {pane.command or shlex.join([pane.vendor or SHELL, *pane.args])}"
        yield from (f"pane {pane.name} also works in: {path}" for path in pane.also)
        if pane.prompt:
            yield f"pane {pane.name} is sent: {pane.prompt}"
    yield from (f"allow: {pattern}" for pattern in settings.policy.get("allow", ()))
    for kind, granted in settings.sandbox._asdict().items():
        yield from (f"sandbox {kind}: {each}" for each in granted)
