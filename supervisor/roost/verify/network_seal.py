"""A network with nothing on it but loopback, as agent CLIs call home for updates, telemetry and sign-in."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from functools import cache
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


@cache
def seal() -> bool:
    """Cut this process and its later children off the network; False if the system does not allow it.

    Call it before any thread starts.
    """
    if sys.platform != "linux":
        return False
    for flags in (CLONE_NEWNET, CLONE_NEWUSER | CLONE_NEWNET):
        if _would_work(flags):
            _enter(flags)
            return True
    return False


def _would_work(flags: int) -> bool:
    """Try it in a child: AppArmor lets a process into a namespace and only then denies it loopback."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        _enter(flags)
        os._exit(0)
    finally:
        os._exit(1)


def _enter(flags: int) -> None:
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(flags):
        raise OSError(ctypes.get_errno(), "unshare failed")
    if flags & CLONE_NEWUSER:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
