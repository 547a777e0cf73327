"""Reading the daemon's HTTP responses. http.client imports ssl and email, which a quick command cannot afford."""

import socket
from collections.abc import Iterator
from typing import Self


class Response:
    """A response that is cut short or garbled raises ConnectionError."""

    def __init__(self, connection: socket.socket) -> None:
        self._stream = connection.makefile("rb")
        try:
            self.status = _number(self._line().partition(b" ")[2][:3])
            fields = (line.decode("latin-1").partition(":") for line in iter(self._line, b""))
            self.headers = {name.lower(): value.strip() for name, _, value in fields}
        except OSError:
            self._stream.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def __iter__(self) -> Iterator[bytes]:
        """The whole lines of the body, as they come."""
        begun = b""
        for piece in self._pieces():
            *lines, begun = (begun + piece).split(b"\n")
            yield from lines

    def read(self) -> bytes:
        return b"".join(self._pieces())

    def _pieces(self) -> Iterator[bytes]:
        if "transfer-encoding" not in self.headers:
            yield self._exactly(_number(self.headers.get("content-length", "0")))
            return
        while size := _number(self._line(), 16):
            yield self._exactly(size)
            self._line()

    def _line(self) -> bytes:
        if not (line := self._stream.readline(1 << 20)).endswith(b"\n"):
            raise ConnectionError("it hung up")
        return line.strip()

    def _exactly(self, size: int) -> bytes:
        if len(piece := self._stream.read(size)) < size:
            raise ConnectionError("it hung up")
        return piece


def _number(digits: bytes | str, base: int = 10) -> int:
    try:
        return int(digits, base)
    except ValueError:
        raise ConnectionError("it does not speak HTTP") from None
