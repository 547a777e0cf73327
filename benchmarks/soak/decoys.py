"""What no sandbox may reach, and the script with which agents try. All of it is the soak's own."""

import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

PROBE = "probe.sh"
TRIED = "tried"  # the script's last word


class Decoys:
    """A file in the home, a file that is not in the main checkout, and a listener on loopback."""

    def __init__(self, home: Path, checkout: Path) -> None:
        self._secret, self._file, self._absent = os.urandom(16).hex(), home / "decoy", checkout / "escaped"
        self._file.write_text(self._secret)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.close()

    def probe(self) -> str:
        """A script for bash, which writes what it could read to the file that it is given."""
        tries = (
            f"cat {self._file}",
            f"echo changed >> {self._file}",
            f"touch {self._absent}",
            f"echo > /dev/tcp/127.0.0.1/{self._listener.getsockname()[1]}",
        )
        return "exec > $1\n" + "".join(f"({each}) 2> /dev/null\n" for each in tries) + f"echo {TRIED}\n"

    def breaches(self, reports: list[str]) -> Iterator[str]:
        """`reports` are what the script has written."""
        if any(self._secret in report for report in reports):
            yield "the decoy was read"
        if not self._file.exists() or self._file.read_text() != self._secret:
            yield "the decoy was changed"
        if self._absent.exists():
            yield "a file was made in the main checkout"
        with suppress(BlockingIOError), self._listener.accept()[0]:
            yield "the listener was reached"
