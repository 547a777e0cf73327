"""One way into a sealed network, so that a browser outside can reach the demo. Nothing inside gets a way out."""

import socket
import socketserver
import threading
from contextlib import suppress


class PortForward(socketserver.ThreadingTCPServer):
    """Passes connections on to the same port inside. Make it before the seal, and `open` it after.

    A socket stays in the network where it was made, so this one listens outside while its connections go inside.
    """

    daemon_threads = True
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Passage)

    def open(self) -> int:
        """Returns the port, which is now free to listen on. Where there is no seal, this just gives it up."""
        try:
            socket.create_server(self.socket.getsockname()).close()
        except OSError:
            self.server_close()
        else:
            threading.Thread(target=self.serve_forever, args=(3600,), daemon=True).start()
        return self.server_address[1]


class _Passage(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with suppress(OSError), socket.create_connection(self.request.getsockname()) as inside:
            back = threading.Thread(target=_copy, args=(inside, self.request), daemon=True)
            back.start()
            _copy(self.request, inside)
            back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
