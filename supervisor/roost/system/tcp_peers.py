"""Which process has the other end of a TCP connection on loopback."""

import os
import socket
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import psutil

Address = tuple[str, int]
# See sock_diag(7). psutil would read the whole table of sockets for each process, at 10 ms a time.
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, NLMSG_ERROR = 4, 20, 1, 2
HEADER = struct.Struct("=IHHII")
INODE_AT = HEADER.size + 68


def pid_of(theirs: Address, ours: Address, likely: Iterable[int]) -> int | None:
    """None if it is not a process of this user's. Raises `OSError` if the system does not tell."""
    if sys.platform == "linux":
        link = f"socket:[{_inode(theirs, ours)}]"
        return next((pid for pid in _pids(likely) if link in _descriptors(pid)), None)
    return next((pid for pid in _pids(likely) if [theirs, ours] in _connections(pid)), None)


def _pids(likely: Iterable[int]) -> Iterator[int]:
    yield from likely
    yield from reversed(psutil.pids())  # a client is mostly among the newest


if sys.platform == "linux":

    def _inode(local: Address, remote: Address) -> int:
        ends = struct.pack("!HH16s16s", local[1], remote[1], socket.inet_aton(local[0]), socket.inet_aton(remote[0]))
        any_state, any_cookie = b"\xff" * 4, b"\xff" * 8
        query = bytes([socket.AF_INET, socket.IPPROTO_TCP, 0, 0]) + any_state + ends + bytes(4) + any_cookie
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(HEADER.pack(HEADER.size + len(query), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0) + query)
            reply = kernel.recv(4096)
        if HEADER.unpack_from(reply)[1] != NLMSG_ERROR:
            return int(struct.unpack_from("=I", reply, INODE_AT)[0])
        number = -struct.unpack_from("=i", reply, HEADER.size)[0]
        raise OSError(number, os.strerror(number))


def _descriptors(pid: int) -> Iterator[str]:
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{name}")


def _connections(pid: int) -> Iterator[list[Address]]:
    with suppress(psutil.Error):
        for each in psutil.Process(pid).net_connections("tcp"):
            yield [(as_ipv4(end.ip), end.port) for end in (each.laddr, each.raddr) if end]


def as_ipv4(address: str) -> str:
    """A socket of IPv6 has the same address in its last four bytes. macOS may leave out the `ffff` before them."""
    packed = socket.inet_pton(socket.AF_INET6, address) if ":" in address else b""
    return socket.inet_ntoa(packed[12:]) if packed[:12] in (bytes(12), bytes(10) + b"\xff\xff") else address
