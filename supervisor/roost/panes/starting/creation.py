"""Making a pane: all that was asked for is checked before anything starts."""

import itertools
import os
import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import psutil

from roost import shapes
from roost.catalog import SHELL, registry
from roost.config import VendorDefaults
from roost.errors import Invalid, Taken
from roost.panes.fleet import Fleet
from roost.panes.gateway import routing
from roost.panes.pane import Pane
from roost.panes.questions import guard
from roost.panes.queue import messages
from roost.panes.queue.keyboard import check_fits
from roost.panes.starting import launch, ports, spawning, task_argument, worktree
from roost.panes.starting.plan import Caller, LaunchPlan, plan
from roost.records import launches, panes
from roost.records.rows import PaneRow
from roost.stores.reader import Session
from roost.text import control_in, excerpt

NAME = re.compile(r"\w[\w.+-]{0,63}")
UNPASSABLE = re.compile(r"[\x00\ud800-\udc7f\udd00-\udfff]")


async def create(
    fleet: Fleet,
    request: shapes.NewPane,
    like: str | None = None,
    prepare: Callable[[PaneRow], None] | None = None,
    bases: Mapping[str, str | None] | None = None,
) -> Pane:
    """With `like`, its new worktree starts as that folder is now, with what is not committed.

    `prepare` adds to what is on record of the pane, before it starts. `bases` has those of its further repositories.
    """
    parent = _parent(fleet, request)
    caller = await spawning.inherited(parent) if parent else caller_of(request)
    sender = parent.row.name if parent else None
    row, size, prompt = await describe(fleet, request, caller), request.get("size"), request.get("prompt")
    if size is not None and not (len(size) == 2 and all(2 <= side <= 1000 for side in size)):
        raise Invalid("The size is columns and rows, each from 2 to 1000.")
    row, task = task_argument.taken_out(row)
    texts = [messages.worded(text, sender) for text in (task, prompt) if text is not None]
    if texts:
        check_fits(row.vendor)
    with fleet.db.transaction():
        row = fleet.db.insert(row)
        fleet.context.features.created(row)
        if prepare:
            prepare(row)
        fleet.db.emit("pane.created", row.id, vendor=row.vendor, cwd=row.cwd)
    pane = fleet.register(row)

    async def start() -> None:
        try:
            async with worktree.provided(fleet, pane, request, caller, like, bases or {}):
                started = await launch.start(pane, await plan_new(fleet, pane.row, request, caller), caller, size)
        except Exception:
            fleet.forget(pane)
            raise
        await pane.take_up(started, caller)
        for text in texts:
            messages.enqueue(fleet, [pane], text, sender)

    await pane.do(start)
    return pane


def caller_of(request: shapes.Caller | None) -> Caller:
    caller = Caller.of(request or {})
    _check_passable("An environment variable", [*caller.env, *caller.env.values()])
    return caller


async def plan_new(fleet: Fleet, row: PaneRow, request: shapes.NewPane, caller: Caller) -> LaunchPlan:
    session = request.get("session")
    if session is None:
        return await plan(fleet.context, row, caller)
    if row.vendor == SHELL:
        raise Invalid("A shell has no sessions.")
    planned = await plan(fleet.context, row, caller, Session(session, 0))
    # Several CLIs resume only from the session's own folder.
    reader = fleet.context.reader(registry.vendor(row.vendor), planned.launch.store)
    if request.get("cwd") or request.get("worktree") or reader is None:
        return planned
    home = await fleet.context.off_loop(reader.cwd_of, session)
    if (home := home or launches.former_folder(fleet.db, planned.launch.store, session)) is None or home == row.cwd:
        return planned
    worktree.check_still_there(fleet, home)
    row = fleet.db.update(row, cwd=home) if row.id else replace(row, cwd=home)
    return await plan(fleet.context, row, caller, Session(session, 0))


async def describe(fleet: Fleet, request: shapes.NewPane, caller: Caller) -> PaneRow:
    """The row that a request asks for, with what it inherits from its parent and from the config."""
    program = request["vendor"]
    vendor = registry.unless_shell(program)
    defaults = fleet.context.config().vendors.get(program, VendorDefaults())
    parent = pane.row if (pane := _parent(fleet, request)) else None
    if parent:
        spawning.check_allowed(fleet, parent, request)
    model, args = request.get("model") or defaults.model, [*defaults.args, *request.get("args", [])]
    cwd = request.get("cwd") or (parent.cwd if parent else request.get("env", {}).get("PWD") or os.path.expanduser("~"))
    if model and not (vendor and vendor.model):
        raise Invalid(f"{program} takes no model.")
    if request.get("mcp") and not (vendor and vendor.mcp):
        raise Invalid(f"{program} has no way to add an MCP server for one launch.")
    if gateway := defaults.gateway if (asked := request.get("gateway")) is None else asked:
        routing.gateway_of(program)
    if not os.path.isabs(cwd) or control_in(cwd):
        raise Invalid(f"The folder '{excerpt(cwd, 200)}' is not an absolute path in plain UTF-8.")
    _check_passable("An argument", [*args, model or "", request.get("session") or "", str(request.get("worktree"))])
    name, team, sandbox = request.get("name"), request.get("team"), request.get("sandbox")
    if parent:  # an agent may only tighten
        sandbox = parent.sandbox or sandbox or None
    row = PaneRow(
        name="",
        vendor=program,
        cwd=cwd,
        model=model,
        args=args,
        mcp=request.get("mcp", bool(parent and parent.mcp and vendor and vendor.mcp)),
        gateway=gateway,
        sandbox=defaults.sandbox if sandbox is None else sandbox,
        unattended=parent.unattended if parent else request.get("unattended", False),
        restart=request.get("restart", False),
        on_ask=parent.on_ask if parent else request.get("on_ask", "wait"),
        policy=guard.handed_down(fleet.context.paths, pane.launch) if pane else guard.given(request),
        team=_checked("team", team) if team is not None else parent.team if parent else None,
        parent=parent.id if parent else None,
        depth=parent.depth + 1 if parent else 0,
        branch=parent.branch if parent and cwd == parent.cwd else None,
        owner=_owner(request.get("owner")),
        since=time.time(),
    )
    row = await fleet.context.features.describe(row, request, caller.env)
    # These come after the wait, in which another request could have taken them.
    name = _spare_name(fleet, program) if name is None else free_name(fleet, name)
    return replace(row, name=name, port=ports.spare(fleet.db))


def free_name(fleet: Fleet, name: str) -> str:
    if _is_taken(fleet, _checked("name", name)):
        raise Taken(f"A pane is already named {name}.", f"Choose another name, or `roost rm {name}`.")
    return name


def _checked(what: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise Invalid(
            f"'{excerpt(name, 80)}' cannot be a {what}.", "Use up to 64 letters, digits, `_`, `.`, `+` and `-`."
        )
    return name


def _is_taken(fleet: Fleet, name: str) -> bool:
    return panes.id_of(fleet.db, name) is not None


def _spare_name(fleet: Fleet, vendor: str) -> str:
    names = itertools.chain([vendor], (f"{vendor}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not _is_taken(fleet, name))


def _parent(fleet: Fleet, request: shapes.NewPane) -> Pane | None:
    token = request.get("parent")
    return None if token is None else fleet.calling(token)


def _check_passable(what: str, words: Iterable[str]) -> None:
    """Bytes that are not UTF-8 come as U+DC80 to U+DCFF, as Python has them, and are passed on as they were."""
    if any(UNPASSABLE.search(word) for word in words):
        raise Invalid(f"{what} holds a NUL, or half of a surrogate pair.")


def _owner(pid: int | None) -> list[float] | None:
    try:
        return None if pid is None else [pid, psutil.Process(pid).create_time()]
    except (psutil.Error, ValueError, OverflowError):
        raise Invalid(f"The owner {pid} is not a running process.") from None
