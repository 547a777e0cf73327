"""Working out a launch's command line and environment."""

import asyncio
import os
import re
import shutil
import sys
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from roost import marker, shapes
from roost.catalog import drift, registry
from roost.catalog.probe import probe
from roost.checkouts import import_path
from roost.checkouts.worktrees.further import folders_beside
from roost.config import VendorDefaults
from roost.errors import Conflict, Invalid, NotFound
from roost.host.protocol import INBOX
from roost.panes import folders
from roost.panes.context import Context
from roost.panes.gateway import routing
from roost.panes.questions import guard
from roost.panes.sandboxing import planning
from roost.panes.starting.extras import combine
from roost.records.launches import holder
from roost.records.rows import Launch, PaneRow
from roost.sandbox.engine import Command
from roost.sandbox.environment import MARK
from roost.stores.location import locate, variables
from roost.stores.reader import Session, StoreProblem
from roost.system import processes, ssh_agent
from roost.system.paths import Paths
from roost.vendor import Extra, McpServer, Start, Vendor

# These describe the caller's terminal, which is not the pane's.
OUTER_TERMINAL = (
    "TMUX",
    "TMUX_PANE",
    "STY",
    "COLUMNS",
    "LINES",
    "TERM_PROGRAM_VERSION",
    "KITTY_WINDOW_ID",
    "VTE_VERSION",
)
TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "TERM_PROGRAM": "roost"}


@dataclass(frozen=True)
class Caller:
    """The environment may hold secrets, so this lives in memory alone."""

    env: Mapping[str, str] = field(repr=False)
    umask: int = 0o022
    hooks: bool = True  # false once the CLI has refused to start with its hook

    @classmethod
    def of(cls, request: shapes.Caller) -> "Caller":
        env = request.get("env", os.environ)
        if any("\0" in name + value or "=" in name for name, value in env.items()):
            raise Invalid("An environment variable holds a NUL, or has `=` in its name.")
        return cls(env, request.get("umask", cls.umask) & 0o777)


@dataclass(frozen=True)
class LaunchPlan:
    launch: Launch
    argv: list[str]
    env: dict[str, str]
    files: Mapping[str, str] = field(default_factory=dict)
    session: str | None = None  # known from the start, as it is pinned or resumed
    resumed: bool = False


async def plan(
    context: Context, pane: PaneRow, caller: Caller, resume: Session | None = None, previous: Launch | None = None
) -> LaunchPlan:
    """`previous` is the pane's last launch, whose store a resume must use."""
    if not os.path.isdir(pane.cwd):
        raise Invalid(f"The folder {pane.cwd} does not exist.")
    vendor, token = registry.unless_shell(pane.vendor), os.urandom(8).hex()
    secret = f"{token}+{os.urandom(16).hex()}"
    launch = Launch(pane=pane.id, token=token, secret=secret, vendor=pane.vendor, cwd=pane.cwd, marker="", started_at=0)
    added = dict(context.features.launch_variables(pane))
    kept = dict.fromkeys(vendor.unset if vendor else ()) | added | (previous.store_env if previous else {})
    env = _environment(
        context.paths, pane, secret, guard.without_hooks(routing.without_gateway(caller.env), context.paths), kept
    )
    beside = folders_beside(context.db, pane.cwd)
    if not pane.sandbox:  # in a sandbox, only what is inside gets them
        env |= await asyncio.to_thread(import_path.variables, [pane.cwd, *beside], env)
    if vendor is None:
        planned = LaunchPlan(launch, _command(pane.args or [env.get("SHELL") or "/bin/sh"], env, pane.cwd), env)
        return await _confined(context.paths, planned, None, None, beside) if pane.sandbox else planned

    defaults = context.config().vendors.get(vendor.name, VendorDefaults())
    installed = await asyncio.to_thread(probe, vendor.program, env, context.paths.cache, defaults.command)
    store = str(locate(vendor.store, env, pane.cwd, context.paths)) if vendor.store else None
    store = previous.store if previous and previous.moved else store
    if resume:
        await _check_resumable(context, vendor, store, resume, previous)

    own_kickoff = any(arg.partition("=")[0] in vendor.own_kickoff for arg in pane.args)
    kickoff = () if own_kickoff else vendor.kickoff
    fresh = vendor.fork.args if vendor.fork and pane.fork_of else kickoff
    opening = vendor.resume if resume else fresh
    mark, session = marker.mint(), resume.id if resume else str(uuid.uuid4())
    server = _mcp_server(secret, env) if pane.mcp else None
    start = Start(env, Path(pane.cwd), pane.args, pane.model)
    added_folders = await asyncio.to_thread(folders.arguments, vendor.folders, beside, start) if beside else []
    saved = bool(previous if resume else pane.fork_of)
    extras = await _extras(pane, vendor, start, context.paths.launch(token), server, saved=saved)
    extras += await asyncio.to_thread(guard.extras, context.paths, pane, vendor, token, env, caller.hooks, beside)
    extra, args = await asyncio.to_thread(combine, extras, env, pane.args, pane.cwd)
    values = {
        "session": session,
        "source": pane.fork_of or "",
        "marker": f"{pane.name} {mark}",
        "model": pane.model or "",
        "store": store or "",
        "folder": str(context.paths.launch(token)),
    }
    ours = (*vendor.launch, *opening, *extra.args, *(vendor.model if pane.model else ()))
    theirs = _without(vendor.own_kickoff, args) if resume or pane.fork_of else args
    settings = {**vendor.env, **extra.env}
    pinned = any("{session}" in arg for arg in opening)
    launch = replace(
        launch,
        store=store,
        store_env=variables(vendor.store, env) if vendor.store else {},
        moved=bool(previous and previous.moved),
        marker=mark,
        marker_due=bool(store) and not pinned and not any("{marker}" in arg for arg in opening),
        version=installed.version,
        drift=drift.drift(vendor, installed.version, drift.passed(context.paths, vendor)),
        estimates=vendor.estimates,
    )
    planned = LaunchPlan(
        replace(launch, guard=guard.in_force(vendor, launch.drift, loaded=False, awaited="hook" in extra.files)),
        argv=[installed.path, *_filled(ours, values), *added_folders, *theirs],
        env=env | dict(zip(settings, _filled(settings.values(), values), strict=True)),
        files={**vendor.files, **extra.files},
        session=session if pinned and store else None,
        resumed=resume is not None,
    )
    return await _confined(context.paths, planned, vendor, server, beside) if pane.sandbox else planned


async def _extras(
    pane: PaneRow, vendor: Vendor, start: Start, folder: Path, server: McpServer | None, *, saved: bool
) -> list[Extra]:
    """For MCP, the sandbox, the gateway and the inbox. With `saved`, its session has what an earlier launch gave it."""
    extras = []
    if server:
        mcp = _mcp(vendor, server, folder if pane.sandbox else None)
        extras.append(replace(mcp, args=()) if saved and mcp.saved else mcp)
    if pane.sandbox:
        extras.append(planning.extra(vendor, pane.args))
    if pane.gateway:
        extras.append(await asyncio.to_thread(routing.through_gateway, vendor.name, start, folder))
    if (inbox := vendor.composer.inbox) and inbox.args[0] not in pane.args:
        extras.append(Extra(args=inbox.args, files={INBOX: "", **inbox.files}))
    return extras


async def _confined(
    paths: Paths, planned: LaunchPlan, vendor: Vendor | None, server: McpServer | None, beside: Sequence[str]
) -> LaunchPlan:
    command = Command(planned.argv, planned.env)
    confined = await asyncio.to_thread(
        planning.confine, paths, planned.launch, vendor, command, planned.files, server, beside
    )
    return replace(planned, argv=confined.command.argv, env=confined.command.env, files=confined.files)


def _environment(
    paths: Paths, pane: PaneRow, secret: str, given: Mapping[str, str], kept: Mapping[str, str | None]
) -> dict[str, str]:
    ours = {"PWD": pane.cwd, "ROOST_PANE": pane.name, "ROOST_PORT": str(pane.port or "") or None, processes.TAG: secret}
    ours[MARK] = "1" if pane.sandbox else None
    if paths == Paths.under(paths.state.parent):
        ours["ROOST_HOME"] = str(paths.state.parent)
    ours |= ssh_agent.linked(paths, given)
    env = {**given, **dict.fromkeys(OUTER_TERMINAL), **kept, **TERMINAL, **ours}
    return {name: value for name, value in env.items() if value is not None}


def _command(argv: Sequence[str], env: Mapping[str, str], cwd: str) -> list[str]:
    name = os.path.join(cwd, argv[0]) if "/" in argv[0] else argv[0]
    if found := shutil.which(name, path=env.get("PATH")):
        return [os.path.abspath(found), *argv[1:]]
    raise Invalid(f"The command {argv[0]!r} was not found, or cannot be run.")


async def _check_resumable(
    context: Context, vendor: Vendor, store: str | None, session: Session, previous: Launch | None
) -> None:
    """Ask the store first: given an unknown id, several CLIs silently start afresh."""
    reader = context.reader(vendor, store)
    if reader is None or not vendor.resume:
        raise Invalid(f"{vendor.name} cannot resume a session.")
    if previous and previous.store != store:
        raise Conflict(
            f"The session is in {previous.store}, but this environment leads to {store}.", "Use the same HOME."
        )
    try:
        found = await context.off_loop(reader.find, session.id)
    except StoreProblem as problem:
        if reader.location.exists():
            raise
        raise NotFound(f"{vendor.name} has no session {session.id!r}: {problem.message}") from None
    if found is None or session.created_at not in (None, found.created_at):
        raise NotFound(f"{vendor.name} has no session {session.id!r} in {store}.", "`roost sessions` lists them.")
    if name := holder(context.db, store, session.id):
        raise Conflict(f"The session {session.id} is open in the pane {name}.", "Stop that pane first.")


def _mcp(vendor: Vendor, server: McpServer, sandboxed: Path | None) -> Extra:
    """`sandboxed` is the launch's folder, if the server must be reached from a sandbox."""
    if vendor.mcp is None:
        raise Invalid(f"{vendor.name} has no way to add an MCP server for one launch.")
    return vendor.mcp(planning.through_socket(server, sandboxed) if sandboxed else server)


def _mcp_server(secret: str, env: Mapping[str, str]) -> McpServer:
    homes = {name: env[name] for name in ("ROOST_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME") if name in env}
    if env.get(import_path.VARIABLE, "") != (own := os.environ.get(import_path.VARIABLE, "")):
        homes[import_path.VARIABLE] = own or os.devnull  # a project's modules must not hide roost's libraries
    return McpServer("roost", sys.executable, ("-P", "-m", "roost", "mcp"), {processes.TAG: secret, **homes})


def _without(flags: Sequence[str], args: Sequence[str]) -> list[str]:
    """`args` less those flags and their values."""
    return [
        arg
        for before, arg in pairwise(["", *args])
        if arg.partition("=")[0] not in flags and (before not in flags or arg.startswith("-"))
    ]


def _filled(templates: Iterable[str], values: Mapping[str, str]) -> list[str]:
    """Other braces stay as they are, since some arguments are JSON."""
    return [re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), template) for template in templates]
