"""Leaving a server running, from a command that returns once the server is ready.

The server is a new program and no bare fork. On macOS a fork may crash in the system's libraries, which look up names,
proxies and certificates.
"""

import os
import sys
from contextlib import suppress

FLAG = "--detached"


def detach() -> None:
    """Run this command again in the background, and return only there. Here, exit once that is `ready` or has ended."""
    if sys.argv[-1] == FLAG:
        sys.argv.pop()
        return
    told, tell = os.pipe()
    again = [sys.executable, *sys.orig_argv[1:], FLAG]
    server = os.posix_spawn(sys.executable, again, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, tell, 1)])
    os.close(tell)
    heard = b""
    while not heard.endswith(b"\0"):  # a `sitecustomize` may print things of its own
        if not (heard := os.read(told, 4096)):
            sys.exit(1 if os.waitpid(server, 0)[1] else 0)
    os._exit(0)


def ready(log: int | None = None) -> None:
    """Let the command return. Until now errors went to its caller; from now on they go to the `log`."""
    nothing = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nothing if log is None else log, 2)
    with suppress(BrokenPipeError):  # the command was killed
        os.write(1, b"\0")
    os.dup2(nothing, 1)
    os.close(nothing)
