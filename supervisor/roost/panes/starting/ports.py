"""A port for each pane, so that the servers of several worktrees can run at once."""

import os
import socket
import zlib

from roost.records import panes
from roost.records.database import Database

PORTS = range(20_000, 32_000, 10)  # the nine after a pane's port are its own too; systems hand out those above 32,767


def spare(db: Database) -> int | None:
    """Each roost begins at a place of its own, as it cannot know what another on this machine has given out."""
    taken, first = panes.ports(db), zlib.crc32(os.fsencode(db.path)) % len(PORTS)
    return next((port for port in (*PORTS[first:], *PORTS[:first]) if port not in taken and _is_free(port)), None)


def _is_free(port: int) -> bool:
    try:
        with socket.socket() as probe:
            probe.bind(("", port))
    except OSError:
        return False
    return True
