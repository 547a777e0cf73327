"""Serving connections, a thread for each, and joining two of them."""

from __future__ import annotations

import _thread
import select
import socket
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LOOPBACK = "127.0.0.1"
CHUNK = 1 << 16
MOST = 256  # connections at once for one listener; further ones wait


class Server:
    """One thread takes the connections of all its listeners."""

    def __init__(self) -> None:
        self._handlers: dict[socket.socket, Callable[[socket.socket], None]] = {}
        self._running: dict[socket.socket, set[socket.socket]] = {}

    def add(self, listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
        self._handlers[listener], self._running[listener] = handle, set()

    def forward(self, listener: socket.socket, connect: Callable[[int], socket.socket]) -> None:
        """Pass each connection on to the same port on the other side."""
        port = listener.getsockname()[1]

        def handle(near: socket.socket) -> None:
            with connect(port) as far:
                join(near, far, lambda: copy(near, far))

        self.add(listener, handle)

    def start(self) -> None:
        if self._handlers:
            _thread.start_new_thread(self._accept, ())

    def _accept(self) -> None:
        while True:
            free = [listener for listener, running in self._running.items() if len(running) < MOST]
            for listener in select.select(free, (), (), None if len(free) == len(self._running) else 0.05)[0]:
                try:
                    self._running[listener].add(connection := listener.accept()[0])
                except OSError:  # out of descriptors, for now
                    time.sleep(0.1)
                else:
                    _thread.start_new_thread(self._serve, (listener, connection))

    def _serve(self, listener: socket.socket, connection: socket.socket) -> None:
        try:
            with connection:
                self._handlers[listener](connection)
        except OSError:  # either end may leave at any time
            return
        finally:
            self._running[listener].discard(connection)


def join(near: socket.socket, far: socket.socket, send: Callable[[], None]) -> None:
    """Run `send`, and meanwhile bring back all that `far` answers. Returns when both are over."""
    for end in (near, far):
        end.settimeout(None)
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    answered = _thread.allocate_lock()
    answered.acquire()

    def bring_back() -> None:
        try:
            copy(far, near)
        except OSError:
            _cut(near, far)
        finally:
            answered.release()

    _thread.start_new_thread(bring_back, ())
    try:
        send()
    except (OSError, ValueError):
        _cut(far)
    answered.acquire()


def copy(source: socket.socket, target: socket.socket) -> None:
    while data := source.recv(CHUNK):
        target.sendall(data)
    socket.socket.shutdown(target, socket.SHUT_WR)  # beneath any TLS, which its own method would turn off


def has_left(connection: socket.socket) -> bool:
    try:
        return not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


def _cut(*ends: socket.socket) -> None:
    for end in ends:
        try:
            socket.socket.shutdown(end, socket.SHUT_RDWR)
        except OSError:
            continue
