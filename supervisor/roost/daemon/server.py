"""The daemon's process: adopt the panes, then serve until told to go."""

import asyncio
import logging
import os
import resource
import signal
import socket
from contextlib import suppress
from logging.handlers import RotatingFileHandler

import uvicorn
from starlette.types import ASGIApp

from roost.daemon import notify
from roost.daemon.api import build_app
from roost.daemon.fleet import Fleet
from roost.errors import Unavailable
from roost.paths import Paths
from roost.records import events
from roost.supervision.context import Context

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
    notify.listen(fleet)
    context.start(context.watcher.poll())
    context.start(_prune(context))
    await fleet.adopt_all()
    server = await listen(build_app(fleet), listener)
    await leaving.wait()
    server.close()
    paths.socket.unlink(missing_ok=True)
    context.db.close()
    os._exit(0)  # every change is committed, and clients ask again what was in flight


async def listen(app: ASGIApp, listener: socket.socket) -> asyncio.Server:
    """Serve `app` with uvicorn's protocol but not its main loop, which wakes ten times a second."""
    config = uvicorn.Config(app, lifespan="off", log_config=None, access_log=False, ws="none")
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    await server.startup([listener])
    return server.servers[0]


async def _prune(context: Context) -> None:
    while True:
        with suppress(Unavailable):
            events.prune(context.db)
        await asyncio.sleep(PRUNE_EVERY)
