"""Making a pane: all that was asked for is checked before anything starts."""

import itertools
import math
import os
import re
import time
from dataclasses import replace

import psutil

from roost import shapes
from roost.config import VendorDefaults
from roost.daemon import messages
from roost.daemon.fleet import Fleet
from roost.errors import Forbidden, Invalid, Taken
from roost.records.prompts import vetted
from roost.records.rows import PaneRow
from roost.stores.reader import Session
from roost.supervision import launching, lifecycle
from roost.supervision.facts import PLAIN, vendor_named
from roost.supervision.pane import Pane
from roost.supervision.plan import Caller, Plan, plan
from roost.text import CONTROL, excerpt

NAME = re.compile(r"\w[\w.+-]{0,63}")


async def create(fleet: Fleet, request: shapes.NewPane) -> Pane:
    caller, row, prompt = Caller.of(request), describe(fleet, request), request.get("prompt")
    size = request.get("size")
    if size is not None and not (len(size) == 2 and all(2 <= side <= 1000 for side in size)):
        raise Invalid("The size is columns and rows, each from 2 to 1000.")
    if prompt is not None:
        vetted(prompt)
    with fleet.db.transaction():
        row = fleet.db.insert(row)
        fleet.db.emit("pane.created", row.id, vendor=row.vendor, cwd=row.cwd)
    pane = fleet.enrol(row)
    async with pane.lifecycle:
        try:
            launch = await launching.spawn(pane, await plan_new(fleet, row, request), caller, size)
        except BaseException:
            fleet.forget(pane)
            raise
        if prompt is not None:
            messages.enqueue(fleet, [pane], shapes.Message(text=prompt, sender=request.get("parent")))
        await lifecycle.adopt(pane, launch)
    return pane


async def plan_new(fleet: Fleet, row: PaneRow, request: shapes.NewPane) -> Plan:
    session, caller = request.get("session"), Caller.of(request)
    if session is None:
        return await plan(fleet.context, row, caller)
    if row.vendor == PLAIN.name:
        raise Invalid("A shell has no sessions.")
    planned = await plan(fleet.context, row, caller, Session(session, 0))
    # Several CLIs resume only from the session's own folder.
    reader = fleet.context.reader(vendor_named(row.vendor), planned.launch.store)
    home = None if request.get("cwd") or reader is None else reader.cwd_of(session)
    if home in (None, row.cwd):
        return planned
    row = fleet.db.update(row, cwd=home) if row.id else replace(row, cwd=home)
    return await plan(fleet.context, row, caller, Session(session, 0))


def describe(fleet: Fleet, request: shapes.NewPane) -> PaneRow:
    """The row that a request asks for, with what it inherits from its parent and from the config."""
    vendor = vendor_named(request["vendor"])
    defaults = fleet.context.config().vendors.get(vendor.name, VendorDefaults())
    parent = fleet.calling(token).row if (token := request.get("parent")) is not None else None
    model, args = request.get("model") or defaults.model, [*defaults.args, *request.get("args", [])]
    cwd = request.get("cwd") or (parent.cwd if parent else request.get("env", {}).get("PWD") or os.path.expanduser("~"))
    if model and not vendor.model:
        raise Invalid(f"{vendor.name} takes no model.")
    if request.get("mcp") and vendor.mcp is None:
        raise Invalid(f"{vendor.name} has no way to add an MCP server for one launch.")
    if not os.path.isabs(cwd) or CONTROL.search(cwd):
        raise Invalid(f"The folder '{excerpt(cwd, 200)}' is not an absolute path in plain UTF-8.")
    if any("\0" in word for word in (*args, model or "", request.get("session") or "")):
        raise Invalid("An argument holds a NUL.")
    if parent:
        _check_may_spawn(fleet, parent, request)
    name, team = request.get("name"), request.get("team")
    return PaneRow(
        name=_spare_name(fleet, vendor.name) if name is None else free_name(fleet, name),
        vendor=vendor.name,
        cwd=cwd,
        model=model,
        args=args,
        mcp=request.get("mcp", False),
        restart=request.get("restart", False),
        team=_checked("team", team) if team is not None else parent.team if parent else None,
        parent=parent.id if parent else None,
        depth=parent.depth + 1 if parent else 0,
        budget=(parent and parent.budget) or checked_budget(request.get("budget")),
        owner=_owner(request.get("owner")),
        since=time.time(),
    )


def free_name(fleet: Fleet, name: str) -> str:
    if _is_taken(fleet, _checked("name", name)):
        raise Taken(f"A pane is already named {name}.", f"Choose another name, or `roost rm {name}`.")
    return name


def checked_budget(budget: shapes.Budget | None) -> shapes.Budget | None:
    if budget and not all(0 < limit < math.inf for limit in (budget.get("tokens", 1), budget.get("dollars", 1))):
        raise Invalid("A budget must be more than 0.")
    return budget or None


def _checked(what: str, name: str) -> str:
    if not NAME.fullmatch(name):
        raise Invalid(
            f"'{excerpt(name, 80)}' cannot be a {what}.", "Use up to 64 letters, digits, `_`, `.`, `+` and `-`."
        )
    return name


def _is_taken(fleet: Fleet, name: str) -> bool:
    return bool(fleet.db.value("SELECT 1 FROM panes WHERE name = ?", name))


def _spare_name(fleet: Fleet, vendor: str) -> str:
    names = itertools.chain([vendor], (f"{vendor}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not _is_taken(fleet, name))


def _check_may_spawn(fleet: Fleet, parent: PaneRow, request: shapes.NewPane) -> None:
    limits = fleet.context.config().mcp
    if request["vendor"] == PLAIN.name and not limits.allow_shell:
        raise Forbidden("Agents may not start plain commands.", "`allow_shell` under [mcp] in the config lets them.")
    if request["vendor"] != PLAIN.name and request.get("args"):
        raise Forbidden("Agents may not pass arguments to a vendor.")
    if parent.depth >= limits.max_depth:
        raise Forbidden(f"Spawned panes nest at most {limits.max_depth} deep.")
    if fleet.db.value("SELECT count(*) FROM panes WHERE depth > 0 AND state != 'exited'") >= limits.max_panes:
        raise Forbidden(f"Agents may have at most {limits.max_panes} spawned panes running.")


def _owner(pid: int | None) -> list[float] | None:
    try:
        return None if pid is None else [pid, psutil.Process(pid).create_time()]
    except (psutil.Error, ValueError, OverflowError):
        raise Invalid(f"The owner {pid} is not a running process.") from None
