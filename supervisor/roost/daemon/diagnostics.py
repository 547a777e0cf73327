"""How the daemon is doing, for `roost doctor` and `GET /v1/diagnostics`."""

import asyncio
import os
import time
from collections.abc import Iterator

import roost
from roost import shapes
from roost.catalog.survey import survey
from roost.daemon.listener import Listener
from roost.daemon.site import Site
from roost.errors import RoostError
from roost.panes import explain
from roost.panes.fleet import Fleet
from roost.panes.pane import Pane
from roost.records import views
from roost.stores.reader import Reader, StoreProblem
from roost.text import cut

STUCK_AFTER = 60  # seconds


def daemon(fleet: Fleet) -> shapes.Daemon:
    return shapes.Daemon(pid=os.getpid(), version=roost.__version__, socket=str(fleet.context.paths.socket))


async def vendors(fleet: Fleet, path: str | None) -> list[shapes.Vendor]:
    env = os.environ | ({"PATH": path.replace("\0", "")} if path else {})
    return await asyncio.to_thread(survey, fleet.context.paths, env)


async def diagnose(fleet: Fleet, listener: Listener, site: Site, path: str | None) -> shapes.Diagnostics:
    own = [listener.problem, site.problem]
    try:
        installed = await vendors(fleet, path)
    except RoostError as error:  # the config is broken, which is when this is most wanted
        installed = []
        own.append(str(error))
    readers = [
        shapes.StoreReader(vendor=vendor, location=at, problems=await fleet.context.off_loop(_store_problems, reader))
        for (vendor, at), reader in list(fleet.context.readers.items())
    ]
    troubled = [(pane.row.name, await explain.problems(pane)) for pane in list(fleet.panes.values()) if pane.launch]
    panes, report, now = fleet.panes.values(), fleet.start_report, time.time()
    return shapes.Diagnostics(
        daemon=daemon(fleet),
        listener=listener.view(),
        vendors=installed,
        readers=readers,
        stuck=[prompt for pane in panes for prompt in _stuck(pane, now)],
        problems=[
            *(shapes.Problem(pane=None, says=says) for says in own if says),
            *(shapes.Problem(pane=name, says=says) for name, problems in troubled for says in problems),
        ],
        last_start=shapes.Start(adopted=report["adopted"], lost=report["lost"], repaired=report["repaired"]),
    )


def _store_problems(reader: Reader) -> list[str]:
    try:
        return reader.notes()
    except StoreProblem as problem:
        return [str(problem)] if reader.location.exists() else []  # most CLIs make it at their first prompt


def _stuck(pane: Pane, now: float) -> Iterator[shapes.Prompt]:
    """A prompt that waits behind a running turn is not stuck, however long that takes."""
    row = pane.row
    for prompt in pane.queue.unconfirmed():
        stalled = row.state != "working" and now - max(prompt.queued_at, row.since) > STUCK_AFTER
        if prompt.state in ("uncertain", "refused") or row.state == "exited" or stalled:
            view = views.prompt(row, prompt)
            yield {**view, "text": cut(prompt.text, 200), "why": view["why"] or f"The pane is {row.state}."}
