"""Who may connect to a host. Whoever does can press the pane's keys, and read its environment."""

import os
import socket
from contextlib import suppress

import psutil

from roost.system import ipc, peers


def admits(connection: socket.socket, folder: str) -> bool:
    """The daemon, and what runs outside roost, as the workspace does. `folder` is the launch's."""
    state, pid = os.path.dirname(os.path.dirname(folder)), peers.pid_of(connection)
    # A command in a pane may have started the daemon, which is then below that pane's host.
    with suppress(OSError), ipc.connect(f"{state}/daemon.sock") as daemon:
        if pid == peers.pid_of(daemon):
            return True
    try:
        return not (pid and peers.origin(pid, state).inside)
    except psutil.NoSuchProcess:
        return False
