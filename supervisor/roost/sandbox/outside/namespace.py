"""Making sockets in a sandbox's network. A socket stays in the network where it was made, whoever then holds it.

Joining a user namespace cannot be undone, so a passing child does it.
"""

import fcntl
import os
import socket
import sys

from roost.sandbox.outside.streams import LOOPBACK

NS_GET_USERNS = 0xB701


class Namespace:
    def __init__(self, pid: int) -> None:
        self._network, self._pids = (os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("net", "pid"))
        self._owner = fcntl.ioctl(self._network, NS_GET_USERNS)
        os.set_inheritable(self._owner, False)

    def listeners(self, ports: list[int]) -> list[socket.socket]:
        """On every address, as loopback is all that there is, and it may not be up yet."""
        family = socket.AF_INET6 if socket.has_dualstack_ipv6() else socket.AF_INET
        made = self._sockets([family] * len(ports))
        for listener, port in zip(made, ports, strict=True):
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            listener.bind(("", port))
            listener.listen(512)
        return made

    def connect(self, port: int) -> socket.socket:
        for family, address in ((socket.AF_INET, LOOPBACK), (socket.AF_INET6, "::1")):
            (made,) = self._sockets([family])
            if made.connect_ex((address, port)) == 0:
                return made
            made.close()
        raise ConnectionRefusedError

    def scatter_pids(self) -> None:
        """CLIs name files in their stores by pid, and would have the same one in every sandbox."""
        if not (child := os.fork()):
            try:
                self._enter(self._pids)
                if not os.fork():
                    with open("/proc/sys/kernel/pid_max") as most, open("/proc/sys/kernel/ns_last_pid", "w") as last:
                        last.write(str(int.from_bytes(os.urandom(4), sys.byteorder) % int(most.read())))
                    os._exit(0)
                os.wait()
            finally:
                os._exit(0)
        os.waitpid(child, 0)

    def _sockets(self, families: list[socket.AddressFamily]) -> list[socket.socket]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                if not (child := os.fork()):
                    try:
                        self._enter(self._network)
                        made = [socket.socket(family) for family in families]
                        socket.send_fds(theirs, [b"."], [each.fileno() for each in made])
                    finally:
                        os._exit(0)
            os.waitpid(child, 0)
            ours.setblocking(False)
            try:
                descriptors = socket.recv_fds(ours, 1, len(families))[1]
            except BlockingIOError:
                descriptors = []
        if len(descriptors) != len(families):
            raise OSError("its network cannot be joined")
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return [socket.socket(fileno=descriptor) for descriptor in descriptors]

    def _enter(self, namespace: int) -> None:
        import ctypes  # in the child, so that the memory goes with it

        for descriptor in (self._owner, namespace):
            if ctypes.CDLL(None).setns(descriptor, 0):
                raise OSError("setns failed")
