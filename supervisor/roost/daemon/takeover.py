"""Becoming the one daemon of a state folder, in place of an older release's if one runs."""

import fcntl
import json
import os
import signal
import time
from contextlib import closing, suppress

from roost import shapes
from roost.errors import Unavailable
from roost.records import backup, pane_sessions
from roost.system import ipc
from roost.system.paths import Paths
from roost.versions import is_older

ANSWER_LIMIT = 10  # seconds
LEAVE_LIMIT = 5  # seconds that the old daemon gets after each signal


def take_lock(paths: Paths) -> bool:
    """False if the lock stays with a daemon that is no older than this one."""
    if ipc.take_lock(paths.lock) is not None:
        return True
    with (paths.state / "takeover.lock").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # of several new daemons, the later ones find the first in place
        holder = _holder(paths)
        if holder is None or not is_older(holder["version"]):
            return False
        if pane_sessions.is_outdated(paths):
            backup.check_room(paths.database)  # while the old daemon can still go on
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.kill(holder["pid"], number)
            if _await_lock(paths):
                return True
    raise Unavailable(f"The daemon of roost {holder['version']}, pid {holder['pid']}, does not stop.")


def _holder(paths: Paths) -> "shapes.Daemon | None":
    """None if it does not listen yet, or no longer does."""
    import http.client

    with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = ipc.connect(paths.socket)
        connection.sock.settimeout(ANSWER_LIMIT)
        connection.request("GET", "/v1/daemon")
        if (response := connection.getresponse()).status == 200:
            holder: shapes.Daemon = json.load(response)
            return holder
    return None


def _await_lock(paths: Paths) -> bool:
    """The lock is taken as it comes free, so an old client that is still open has no time to start an old daemon."""
    deadline = time.monotonic() + LEAVE_LIMIT
    while ipc.take_lock(paths.lock) is None:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True
