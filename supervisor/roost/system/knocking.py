"""Letting the daemon find out who is calling, while the caller is still loading."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from roost.system import ipc
from roost.system.paths import Paths


@contextmanager
def knocking() -> Iterator[None]:
    """The daemon traces a process's ancestors at its first request, and remembers them. The answer is not read."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(ipc.connect(Paths.current().socket)).send(b"GET /health HTTP/1.0\r\n\r\n")
        yield
