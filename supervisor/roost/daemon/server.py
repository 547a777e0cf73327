"""The daemon's process: adopt the panes, then serve until told to go."""

import asyncio
import logging
import os
import resource
import signal
import socket
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler

from roost.backlog.runner import Runner
from roost.daemon.api import build_app
from roost.daemon.callers import Callers
from roost.daemon.listener import Listener
from roost.daemon.serving import listen
from roost.daemon.site import Site
from roost.errors import Unavailable
from roost.forge.feature import Forge
from roost.limits.feature import Limits
from roost.machines.notices import Notices
from roost.machines.roster import Roster
from roost.panes import notify
from roost.panes.context import Context
from roost.panes.fleet import Fleet
from roost.records import events, upkeep
from roost.report.feature import PastPanes
from roost.report.queries import expire_past_panes
from roost.review.feature import CheckoutRecovery
from roost.sandbox.expiry import expire
from roost.system import memory
from roost.system.paths import Paths

LOG_SIZE = 1 << 20  # and one older log is kept
PRUNE_EVERY = 600  # seconds


def serve(paths: Paths, listener: socket.socket) -> None:
    handler = RotatingFileHandler(paths.log, maxBytes=LOG_SIZE, backupCount=1)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, format="%(asctime)s %(name)s: %(message)s")
    logging.raiseExceptions = False  # a full disk
    # Each pane costs a few descriptors, and macOS starts a process with only 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))
    asyncio.run(_serve(paths, listener))


async def _serve(paths: Paths, listener: socket.socket) -> None:
    context, leaving = Context(paths), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, leaving.set)
    fleet = Fleet(context)
    app = build_app()
    site = app.state.site = Site(app, context)
    notices = Notices(context, site.notify)
    app.state.forge = Forge(fleet, [site.notify, notices.keep])
    app.state.backlog = Runner(fleet, app.state.forge, [site.notify, notices.keep])
    context.features.listed = [
        CheckoutRecovery(fleet),
        Limits(fleet),
        app.state.forge,
        app.state.backlog,
        PastPanes(fleet),
    ]
    notify.listen(fleet, site.notify, notices.keep)
    context.start(context.watcher.poll())
    context.start(_prune(context))
    await fleet.adopt_all()
    await context.features.recover()
    app.state.roster = Roster(context, notices)
    callers = Callers(app, fleet)
    app.state.fleet, app.state.listener = fleet, Listener(callers, paths)
    await app.state.listener.reopen()
    await site.reopen()
    hang_up = await listen(callers, listener)
    await leaving.wait()
    hang_up()
    paths.socket.unlink(missing_ok=True)
    context.db.close()
    os._exit(0)  # every change is committed, and clients ask again what was in flight


async def _prune(context: Context) -> None:
    while True:
        with suppress(Unavailable):
            events.prune(context.db)
            expire_past_panes(context.db, time.time())
        await upkeep.give_back_space(context.db)
        await asyncio.to_thread(expire, context.paths)
        memory.give_back()
        await asyncio.sleep(PRUNE_EVERY)
