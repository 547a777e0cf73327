"""Unix sockets at paths of any length, and locks that show a process is alive.

What a host calls takes plain strings too: using pathlib costs each forked host 280 KB of copied pages.
"""

import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LONGEST_ADDRESS = 100  # sun_path holds 104 bytes on macOS and 108 on Linux


@contextmanager
def short_address(path: str | Path) -> Iterator[str]:
    if len(os.fsencode(path)) <= LONGEST_ADDRESS:
        yield str(path)
        return
    import tempfile

    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        folder, name = os.path.split(path)
        os.symlink(folder, f"{short}/d")
        yield f"{short}/d/{name}"


def listen(path: str | Path) -> socket.socket:
    """Listen at `path`, for this user alone. The caller holds the lock that makes any older socket stale."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    server = socket.socket(socket.AF_UNIX)
    with short_address(path) as address:
        server.bind(address)
    os.chmod(path, 0o600)
    server.listen(512)
    return server


def connect(path: str | Path) -> socket.socket:
    client = socket.socket(socket.AF_UNIX)
    try:
        with short_address(path) as address:
            client.connect(address)
    except OSError:
        client.close()
        raise
    return client


def take_lock(path: str | Path) -> int | None:
    """Lock `path` for as long as the returned descriptor is open; None if another process holds it."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
