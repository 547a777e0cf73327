"""Becoming the one daemon of a state folder, in place of an older release's if one runs."""

import fcntl
import json
import signal
import time
from contextlib import suppress

from roost import shapes
from roost.errors import Unavailable
from roost.records import backup, pane_sessions
from roost.system import ipc
from roost.system.paths import Paths
from roost.system.response import Response
from roost.versions import HEADER, is_older

ANSWER_LIMIT = 10  # seconds
LEAVE_LIMIT = 5  # seconds that the old daemon gets after each signal


def take_lock(paths: Paths) -> bool:
    """False if the lock is another daemon's, which the client then asks for its version."""
    if ipc.take_lock(paths.lock) is not None:
        return True
    with (paths.state / "takeover.lock").open("a") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)  # of several new daemons, the later ones find the first in place
        if (holder := _older_holder(paths)) is None:
            return False
        if pane_sessions.is_outdated(paths):
            backup.check_room(paths.database)  # while the old daemon can still go on
        return _replace(holder["pid"], paths)


def _older_holder(paths: Paths) -> "shapes.Daemon | None":
    """None if the daemon is not older, or does not listen yet, or no longer does."""

    def get(route: str) -> Response:
        with ipc.connect(paths.socket) as connection:
            connection.settimeout(ANSWER_LIMIT)
            connection.sendall(f"GET {route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
            return Response(connection)

    with suppress(OSError):
        with get("/health") as health:
            if not is_older(health.headers.get(HEADER)):
                return None
        with get("/v1/daemon") as status:
            if status.status != 200:  # an agent may not stop the daemon
                raise Unavailable("It refuses to be stopped from here.", "Any command of the user's replaces it.")
            holder: shapes.Daemon = json.loads(status.read())
        return holder if is_older(holder["version"]) else None
    return None


def _replace(pid: int, paths: Paths) -> bool:
    """Take the lock as it comes free, before an old client can start an old daemon. False if another was quicker."""
    import psutil

    from roost.system.processes import is_alive

    try:
        old = psutil.Process(pid)
        for number in (signal.SIGTERM, signal.SIGKILL):
            old.send_signal(number)
            deadline = time.monotonic() + LEAVE_LIMIT
            while time.monotonic() < deadline:
                has_left = not is_alive(old)
                if ipc.take_lock(paths.lock) is not None:
                    return True
                if has_left:
                    return False
                time.sleep(0.002)
    except psutil.NoSuchProcess:
        return ipc.take_lock(paths.lock) is not None
    except psutil.AccessDenied:
        raise Unavailable(f"It runs as another user, with pid {pid}.") from None
    raise Unavailable(f"It does not stop. Its pid is {pid}.")
