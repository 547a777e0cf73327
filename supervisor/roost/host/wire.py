"""One end of a connection that speaks the host protocol and never blocks."""

import os
import socket
from contextlib import suppress

from roost.host.protocol import Decoder, Message, encode

LONGEST_BACKLOG = 128 << 20


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.fd = connection.fileno()
        self.backlog = bytearray()
        self.ended = False
        self._decoder = Decoder()

    def send(self, message: Message) -> None:
        self.write(encode(message))

    def write(self, data: bytes = b"") -> None:
        """Send `data` after the backlog, as far as the socket will take them."""
        if self.ended:  # its descriptor may by now be another file's
            return
        self.backlog += data
        try:
            del self.backlog[: os.write(self.fd, self.backlog)]
        except BlockingIOError:
            if len(self.backlog) > LONGEST_BACKLOG:
                self._give_up()
        except OSError:
            self.backlog.clear()  # the other end is gone; what it sent first can still be read

    def close(self) -> None:
        """Hang up, after a moment for the other end to take the backlog."""
        self.ended = True
        with self.socket, suppress(OSError):
            if self.backlog:
                self.socket.settimeout(2)
                self.socket.sendall(self.backlog)

    def receive(self) -> list[Message]:
        try:
            if data := os.read(self.fd, 1 << 16):
                return self._decoder.feed(data)
        except BlockingIOError:
            return []
        except (OSError, ValueError):
            pass
        self.ended = True
        return []

    def _give_up(self) -> None:
        """The other end does not read. The shutdown makes this one readable, so whoever drives it learns of the end."""
        self.ended = True
        self.backlog.clear()
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
