"""Carrying out a plan, and planning the resume of a pane."""

import os
import shutil
import time
from collections.abc import Sequence
from dataclasses import replace

from roost.catalog import SHELL, registry
from roost.errors import Conflict, RoostError, Unavailable
from roost.panes.gateway import generation
from roost.panes.pane_state import PaneState
from roost.panes.sessions.session import SessionFollower
from roost.panes.starting.plan import Caller, LaunchPlan, plan
from roost.panes.starting.screen_rules import rules_of
from roost.panes.starting.task_argument import settings_of
from roost.records import launches, turns
from roost.records.rows import Binding, Launch, PaneRow
from roost.stores.reader import Session

SIZE = (120, 40)  # until a client gives the pane another
RESUMED, PINNED, BY_HAND = "it was resumed", "roost chose its id", "it was bound by hand"


async def start(pane: PaneState, planned: LaunchPlan, caller: Caller, size: Sequence[int] | None = None) -> Launch:
    """The launch is recorded before its host starts, so that a daemon's crash leaves no host unknown."""
    context, db, previous = pane.context, pane.db, pane.launch
    pane.save()
    folder = context.paths.launch(planned.launch.token)
    cols, rows = size or SIZE
    spec = {
        "launch": planned.launch.token,
        "folder": str(folder),
        "argv": planned.argv,
        "cwd": planned.launch.cwd,
        "env": planned.env,
        "umask": caller.umask,
        "cols": cols,
        "rows": rows,
        "scrollback": context.config().scrollback,
        "engine": planned.env.get("ROOST_SCREEN"),
        "colors_file": str(context.paths.state / "colors.json"),
        "linger": pane.row.restart,
        "rules": rules_of(registry.if_present(planned.launch.vendor)),
    }
    launch = db.insert(replace(planned.launch, pane=pane.id, started_at=time.time()))
    try:
        for made in (folder, context.paths.state / "stores"):
            made.mkdir(parents=True, exist_ok=True)
        for name, content in planned.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        # Before the CLI runs, so that whatever is stored by now is history.
        follower, how = SessionFollower.of(pane, launch, None), RESUMED if planned.resumed else PINNED
        if planned.session and follower and not await follower.bind(planned.session, how):
            raise Conflict(f"The session {planned.session} has just been opened in another pane.")
        await generation.begin(pane, launch, planned.env)
        pid = await context.fork_server.spawn(spec)
    except (RoostError, OSError) as error:
        await generation.close(pane)
        shutil.rmtree(folder, ignore_errors=True)
        db.delete(launch)
        pane.changed()
        raise error if isinstance(error, RoostError) else Unavailable(f"Cannot start the pane: {error}.") from None
    with db.transaction():
        launch = db.update(launch, pid=pid)
        pane.amend("launch.started", {"vendor": launch.vendor, "pid": pid}, stopped=False, error=None, restart_at=None)
    pane.set_state("starting")
    if previous:
        shutil.rmtree(context.paths.launch(previous.token), ignore_errors=True)
    return launch


async def plan_resume(pane: PaneState, caller: Caller, *, printed: bool = False) -> tuple[PaneRow, LaunchPlan]:
    """A fresh start takes the place of a resume only where there was never a conversation."""
    row, launch = replace(pane.row, gateway=False, sandbox=False) if printed else pane.row, pane.launch
    if row.task_taken or turns.last(pane.db, pane.id):
        row = replace(row, args=settings_of(pane.db, row))
    binding = launch and launches.last_binding(pane.db, launch)
    if launch is None or launch.store is None or (launch.guest and binding is None):
        return row, await plan(pane.context, _where_it_was(row, launch), caller)
    if launch.guest:
        row = replace(row, vendor=launch.vendor, cwd=launch.cwd, args=[])
    if binding is None and launch.entered:
        raise Conflict(
            f"{row.name} was never bound to a session, so there is none to resume.",
            f"Find it with `roost sessions`, then `roost bind {row.name} SESSION`.",
        )
    used = binding and await _was_used(pane, launch, binding)
    session = Session(binding.session, 0, binding.created_at) if binding and used else None
    return row, await plan(pane.context, row, caller, session, launch)


def _where_it_was(row: PaneRow, launch: Launch | None) -> PaneRow:
    """A shell may have changed its folder."""
    return replace(row, cwd=launch.cwd) if launch and row.vendor == SHELL and os.path.isdir(launch.cwd) else row


async def _was_used(pane: PaneState, launch: Launch, binding: Binding) -> bool:
    """Most CLIs store a session only at its first prompt, and cannot resume one that had none."""
    if binding.created_at is not None or binding.how in (RESUMED, BY_HAND):
        return True
    if turns.any_in(pane.db, pane.id, binding.session):
        return True
    reader = pane.context.reader(registry.vendor(launch.vendor), launch.store)
    return reader is not None and await pane.context.off_loop(reader.first_prompt, binding.session) is not None
