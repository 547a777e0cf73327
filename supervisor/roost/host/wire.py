"""One end of a connection that speaks the host protocol and never blocks."""

import socket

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
        self.backlog += encode(message)
        self.flush()

    def flush(self) -> None:
        try:
            del self.backlog[: self.socket.send(self.backlog)]
        except BlockingIOError:
            self.ended |= len(self.backlog) > LONGEST_BACKLOG
        except OSError:
            self.backlog.clear()  # the other end is gone; what it sent first can still be read

    def receive(self) -> list[Message]:
        try:
            if data := self.socket.recv(1 << 16):
                return self._decoder.feed(data)
        except BlockingIOError:
            return []
        except (OSError, ValueError):
            pass
        self.ended = True
        return []
