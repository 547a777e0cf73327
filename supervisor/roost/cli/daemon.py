"""`roost daemon`."""

import os
import signal
import time
from typing import TYPE_CHECKING

import click

from roost.cli.output import json_option, note, pass_down, print_json
from roost.client import Client
from roost.client.transport import START_LIMIT
from roost.errors import RoostError, Unavailable
from roost.system import ipc
from roost.system.paths import Paths

if TYPE_CHECKING:
    from roost import shapes

STOP_LIMIT = 10  # seconds


@click.group()
@json_option
@click.pass_context
def daemon(ctx: click.Context, as_json: bool) -> None:
    """Start, stop or ask after the daemon. Any command starts it."""
    pass_down(ctx, as_json=as_json)


@daemon.command()
@json_option
def start(as_json: bool) -> None:
    """Start the daemon, unless it runs."""
    _print(Client(), as_json)


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the daemon runs; exit 1 if not."""
    _print(Client(start=False), as_json)


@daemon.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the daemon. The panes go on running."""
    found = stop_daemon(Paths.current())
    if as_json:
        print_json(found)
    else:
        note("The daemon has stopped." if found else "The daemon is not running.")


def stop_daemon(paths: Paths) -> "shapes.Daemon | None":
    found = _running(paths)
    if found:
        import psutil

        from roost.system.processes import is_alive

        process, deadline = psutil.Process(found["pid"]), time.monotonic() + STOP_LIMIT
        os.kill(found["pid"], signal.SIGTERM)
        while is_alive(process):
            if time.monotonic() > deadline:
                raise RoostError(f"The daemon, pid {found['pid']}, has not stopped.", "Killing it is safe.")
            time.sleep(0.01)
    return found


def _running(paths: Paths) -> "shapes.Daemon | None":
    """The daemon that holds the lock, once it listens. One of an older release is not replaced."""
    deadline = time.monotonic() + START_LIMIT
    while ipc.is_locked(paths.lock):
        try:
            return Client(start=False).daemon()
        except Unavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    return None


def _print(client: Client, as_json: bool) -> None:
    found = client.daemon()
    if as_json:
        print_json(found)
    else:
        click.echo(f"roost {found['version']}, pid {found['pid']}, at {found['socket']}")
