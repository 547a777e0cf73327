"""Which process is at the other end of a socket, and whether roost gave rise to it."""

import ctypes
import os
import socket
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

import psutil

SOL_LOCAL, LOCAL_PEERPID = 0, 2  # macOS
PR_SET_CHILD_SUBREAPER = 36  # Linux
# The module that each runs, and the lock that it holds in the state folder.
LOCKS = {"roost.host": "host.lock", "roost.daemon": "daemon.lock"}

_prctl = getattr(ctypes.CDLL(None), "prctl", None)


class Origin(NamedTuple):
    """What a process descends from. With neither a `launch` nor the `daemon`, it was started outside this roost."""

    lineage: list[psutil.Process]  # the process and its ancestors, less the host or the daemon and all above those
    launch: str | None = None  # the token of the nearest host
    daemon: bool = False

    @property
    def inside(self) -> bool:
        return self.daemon or self.launch is not None


def pid_of(connection: socket.socket) -> int:
    """Of a unix socket's peer. It is 0 for a process that cannot be seen from here, as one outside a container."""
    if sys.platform == "linux":
        return int(struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0])
    return connection.getsockopt(SOL_LOCAL, LOCAL_PEERPID)


def adopt_orphans() -> None:
    """Have whatever this process gives rise to stay below it, even with `setsid`. macOS has no such thing."""
    if _prctl:
        _prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def origin(pid: int, state: str) -> Origin:
    """`state` is the state folder. Raises `psutil.NoSuchProcess` if the process has ended."""
    state = os.path.realpath(state)
    found = _climb(psutil.Process(pid), state)
    if found.inside:
        return found
    # An orphan is still in the session in which it was started.
    known, leaders = {process.pid for process in found.lineage}, {}
    for at, process in enumerate(found.lineage):
        with suppress(OSError):
            leaders[os.getsid(process.pid)] = at
    for leader, last in leaders.items():
        with suppress(psutil.NoSuchProcess):
            if leader and leader not in known and (above := _climb(psutil.Process(leader), state)).inside:
                return above._replace(lineage=found.lineage[: last + 1])
    return found


def _climb(start: psutil.Process, state: str) -> Origin:
    lineage, missing = [start], set[int]()
    while True:
        try:
            parent = lineage[-1].ppid()
        except psutil.NoSuchProcess:
            if len(lineage) == 1:
                raise
            lineage.pop()
            continue
        if not parent or parent in missing:  # /proc may hide other users' processes
            return Origin(lineage)
        try:
            lock = _lock_of(process := psutil.Process(parent), state)
        except psutil.NoSuchProcess:  # if it has just ended, its child has another parent by now
            missing.add(parent)
            continue
        if lock is None:
            lineage.append(process)
        elif os.path.dirname(lock) == state:
            return Origin(lineage, daemon=True)
        else:
            return Origin(lineage, launch=os.path.basename(os.path.dirname(lock)))


def _lock_of(process: psutil.Process, state: str) -> str | None:
    """The lock by which a process is a host or the daemon of this roost, and not of another."""
    with suppress(psutil.AccessDenied):
        for name in filter(None, map(LOCKS.get, process.cmdline())):
            for file in process.open_files():
                if file.path.startswith(f"{state}/") and file.path.endswith(f"/{name}"):
                    return file.path
    return None
