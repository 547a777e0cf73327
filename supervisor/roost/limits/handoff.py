"""Carrying a pane's conversation over to a new pane: by a briefing, or by its CLI's own fork."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import NoReturn

from roost import marker, shapes
from roost.catalog import SHELL, registry
from roost.errors import Conflict, Invalid, RoostError, Unavailable
from roost.history import briefing
from roost.limits import accounts, budgets, exports, queries, retries
from roost.limits.exports import Source
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.panes.queue import messages
from roost.panes.starting import creation
from roost.panes.starting.task_argument import settings_of
from roost.records import forks, panes
from roost.records.rows import PaneRow
from roost.review import subjects
from roost.vendor import Prompted, Usage


@dataclass
class Copied:
    """What a fork repeats. Some CLIs keep the keys and give new times, and others do the opposite."""

    prompts: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    until: float = 0


async def hand_off(fleet: Fleet, pane: Pane, request: shapes.Handoff) -> Pane:
    source, caller = await _at_rest(pane), creation.caller_of(request)
    if request["vendor"] == SHELL:
        raise Invalid("A shell cannot take over a conversation.")
    target = accounts.MoveTarget(registry.vendor(request["vendor"]).name, request.get("account"))
    async with briefed(pane, source) as told:
        text = told or _nothing_said(pane)
        new = await successor(fleet, pane, target, caller.env, caller.umask, {"name": request.get("name")})
        return await _told(fleet, new, None if await pass_queue(pane, new, text) else text + briefing.CARRY_ON)


async def fork_pane(fleet: Fleet, pane: Pane, request: shapes.Fork) -> Pane:
    """A CLI that has no fork, or none for another folder, gets a briefing instead."""
    source, row, caller = await _at_rest(pane), pane.row, creation.caller_of(request)
    copied = await asyncio.to_thread(_copied, source)
    if not copied.prompts:
        _nothing_said(pane)
    own = source.vendor.fork is not None and (source.vendor.fork.anywhere or not request.get("worktree"))
    # Some stores keep whole seconds, and the fork's first prompt must not share one with what it copied.
    await asyncio.sleep(min(1, copied.until + 1 - time.time()))

    def prepare(new: PaneRow) -> None:
        fleet.db.update(
            new, args=settings_of(fleet.db, row) if row.vendor == new.vendor else new.args, on_limit=row.on_limit
        )
        fleet.db.update(new, policy=row.policy)
        budgets.derive(fleet.db, new.id, row.id)
        if own:
            fleet.db.update(new, fork_of=source.session, copied_until=copied.until)
            forks.inherit(fleet.db, new.id, copied.prompts, copied.calls)

    store_env = pane.launch.store_env if pane.launch else {}
    env = {name: value for name, value in {**caller.env, **store_env}.items() if value is not None}
    name = request.get("name") or _name(fleet, row.name, "fork")
    asked = _like(pane, accounts.MoveTarget(source.vendor.name, row.account), env, caller.umask)
    asked.update({"name": name, "model": row.model, "gateway": row.gateway, "worktree": request.get("worktree")})
    async with briefed(pane, None if own else source) as told:
        new = await creation.create(fleet, asked, row.cwd if request.get("worktree") else None, prepare)
        return await _told(fleet, _placed(new, row), told and told + briefing.STAND_BY)


async def successor(
    fleet: Fleet,
    pane: Pane,
    target: accounts.MoveTarget,
    env: Mapping[str, str],
    umask: int,
    options: shapes.PaneOptions,
) -> Pane:
    """A new pane in the same folder. In the same vendor it has the same model and arguments."""
    row = pane.row
    asked = _like(pane, target, accounts.signed_out_of(fleet.context.config(), row.account, env), umask)
    name = options.get("name") or _name(fleet, row.name, target.account or target.vendor)

    def prepare(new: PaneRow) -> None:
        fleet.db.update(new, policy=row.policy)
        budgets.derive(fleet.db, new.id, row.id)
        if new.vendor == row.vendor:
            fleet.db.update(new, args=settings_of(fleet.db, row), model=row.model)

    return _placed(await creation.create(fleet, {**asked, **options, "name": name}, prepare=prepare), row)


async def pass_queue(pane: Pane, new: Pane, told: str | None) -> bool:
    """Move the waiting prompts, with the briefing ahead of the first. Returns whether there were any."""

    async def work() -> bool:
        with pane.db.transaction():
            for number, prompt in enumerate(waiting := queries.queued(pane.db, pane.id)):
                text = told + briefing.NEXT + prompt.text if told and not number else prompt.text
                retries.follow(new.queue, prompt, replace(prompt, text=text, waited=False, tries=0))
                pane.queue.move(prompt, "cancelled", f"It moved to {new.row.name}.")
            pane.amend("pane.moved", {"to": new.row.name}, moved_to=new.id)
        new.woken.set()
        return bool(waiting)

    return await pane.do(work)


@asynccontextmanager
async def briefed(pane: Pane, source: Source | None) -> AsyncIterator[str | None]:
    """How the first prompt of the pane that takes over begins; None if nothing has been said.

    The export that it names is deleted after the block, unless such a prompt has been queued.
    """
    if source is None:
        yield None
        return
    files: list[str] = []
    with suppress(RoostError):  # it is in no repository
        files = [f"{each['path']} ({each['status']})" for each in await subjects.files_of(pane)]
    try:
        gist, export = await asyncio.to_thread(exports.write, source, exports.folder_of(pane.context))
    except OSError as error:
        raise Unavailable(f"Cannot export the conversation: {error}.") from None
    try:
        yield marker.escaped(briefing.briefing(gist, source.vendor.name, files, export)) if gist.count else None
    finally:
        exports.remove_if_unused(pane.context, export)


async def _at_rest(pane: Pane) -> Source:
    await pane.catch_up()
    name = pane.row.name
    if pane.live and pane.live.turn:
        raise Conflict(f"{name} is in the middle of a turn.", f"Wait for it, or `roost interrupt {name}`.")
    return Source.of(pane) or _nothing_said(pane)


def _nothing_said(pane: Pane) -> NoReturn:
    raise Conflict(f"{pane.row.name} has no conversation yet.", "`roost new` starts a pane without one.")


def _like(pane: Pane, target: accounts.MoveTarget, env: Mapping[str, str], umask: int) -> shapes.NewPane:
    row = pane.row
    return shapes.NewPane(
        vendor=target.vendor,
        account=target.account,
        env=dict(env),
        umask=umask,
        cwd=pane.launch.cwd if pane.launch else row.cwd,
        mcp=row.mcp and registry.vendor(target.vendor).mcp is not None,
        gateway=row.gateway and registry.vendor(target.vendor).gateway is not None,
        sandbox=row.sandbox or None,
        unattended=row.unattended,
        team=row.team,
        restart=row.restart,
        on_ask=row.on_ask,
        on_fail=row.on_fail,
    )


def _placed(new: Pane, old: PaneRow) -> Pane:
    """It shares the branch of a folder that it shares, and stands where the old one does among spawned panes."""
    branch = new.row.branch or (old.branch if new.row.cwd == old.cwd else None)
    new.amend("pane.derived", {"from": old.name}, branch=branch, depth=old.depth)
    return new


async def _told(fleet: Fleet, new: Pane, text: str | None) -> Pane:
    if text:
        messages.enqueue(fleet, [new], text, None)
        await new.catch_up()
    return new


def _name(fleet: Fleet, stem: str, suffix: str) -> str:
    base = f"{stem[:40]}-{suffix[:16] if creation.NAME.fullmatch(suffix) else 'next'}"
    names = (f"{base}-{number}" if number > 1 else base for number in count(1))
    return next(name for name in names if panes.id_of(fleet.db, name) is None)


def _copied(source: Source) -> Copied:
    copied = Copied()
    with source.reader() as reader:
        for event in (event for batch in reader.batches(source.session, {}) for event in batch.events):
            if isinstance(event, Prompted | Usage):
                (copied.prompts if isinstance(event, Prompted) else copied.calls).add(event.key or "")
                copied.until = max(copied.until, event.at or 0)
    return copied
