"""Taking in a running host that the database does not know, as after that was lost or set aside."""

import asyncio
import time
from contextlib import closing, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import psutil

from roost import marker
from roost.catalog import SHELL, registry
from roost.host.client import HostClient, HostGone, HostSilent, host_lives
from roost.panes.context import Context
from roost.panes.shell import recognise
from roost.records import panes
from roost.records.rows import Binding, Launch, PaneRow
from roost.system import processes


async def take_in(context: Context, folder: Path) -> PaneRow | None:
    """A pane for a host, from what its program's environment and command line still tell. None if it has ended."""
    while host_lives(folder):
        if host := HostClient.connect(folder):
            host.listen(lambda _: None)
            with closing(host), suppress(HostSilent, HostGone):
                pid, (env, _) = (await host.greeted()).pid, await host.environment()
                if host.exit is None:
                    return await _enrol(context, folder.name, pid, env)
                await host.release()
        await asyncio.sleep(1)
    return None


async def _enrol(context: Context, token: str, pid: int, env: dict[str, str]) -> PaneRow:
    db, cwd, argv = context.db, env.get("PWD", "/"), []
    launch = Launch(
        pane=0,
        token=token,
        secret=env.get(processes.TAG, token),
        vendor=SHELL,
        cwd=cwd,
        pid=pid,
        marker="",
        started_at=time.time(),
    )
    agent = await asyncio.to_thread(recognise, context.paths, launch, pid)
    launch = agent or launch
    with suppress(psutil.Error):
        argv = psutil.Process(pid).cmdline()
    if carried := next(filter(None, map(marker.trailing, argv)), None):
        launch = replace(launch, marker=carried, marker_due=False)
    name, vendor = env.get("ROOST_PANE", token), registry.if_present(launch.vendor)
    name = f"{name[:55]}-{token[:8]}" if panes.id_of(db, name) else name
    # Its own flags cannot be told from roost's, so a resume will have none. A plain command is kept whole.
    with db.transaction():
        row = db.insert(
            PaneRow(name=name, vendor=launch.vendor, cwd=cwd, args=[] if vendor else argv, since=time.time())
        )
        context.features.created(row)
        launch = db.insert(replace(launch, pane=row.id))
        db.emit("pane.created", row.id, vendor=row.vendor, cwd=cwd)
        opening = (*vendor.kickoff, *vendor.resume) if vendor else ()
        flags = {flag for flag, value in pairwise(opening) if value == "{session}"}
        if session := next((value for flag, value in pairwise(argv) if flag in flags), None):
            how, at = "its command line names it", launch.started_at
            db.insert(Binding(launch=launch.id, session=session, how=how, history_before=at, started_at=at))
            db.update(launch, marker_due=False)
    return row
