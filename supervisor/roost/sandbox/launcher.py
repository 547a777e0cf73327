"""The one way to start a program for a checkout: git and its hooks, a project's setup and check, and `roost exec`."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from roost.system import processes

COMPLAINT = 8 << 10  # bytes that are kept of the end of stderr
GRACE = 2  # seconds for a signal to work, and for a pipe to close
STDOUT = 1


@dataclass(frozen=True)
class Environment:
    """It may hold secrets, so it lives in memory alone."""

    variables: Mapping[str, str] = field(repr=False)
    umask: int = 0o022
    beside: Sequence[str] = ()  # the checkouts of the same work's other repositories, which a sandbox has too

    def adding(self, variables: Mapping[str, str]) -> "Environment":
        return replace(self, variables={**self.variables, **variables})

    def tagged(self, tag: str) -> "Environment":
        """By the tag, the next daemon finds what this one left running."""
        return self.adding({processes.TAG: tag})


class Outcome(NamedTuple):
    status: int | None  # None if it was ended: at its deadline, or for printing too much
    output: bytes
    complaint: bytes
    cut: bool  # it printed more than was wanted


class _Reader(asyncio.SubprocessProtocol):
    def __init__(self, first: int | None, last: int | None) -> None:
        self.first, self.last, self.cut = first, last, False
        self.output, self.complaint = bytearray(), bytearray()
        self.over, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        kept, last = (self.output, self.last) if fd == STDOUT else (self.complaint, COMPLAINT)
        kept += os.fsencode(data)
        if last:
            del kept[:-last]
        elif self.first is not None and len(kept) > self.first:
            del kept[self.first :]
            self.cut = True
            self.over.set()

    def process_exited(self) -> None:
        self.over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run(
    argv: Sequence[str],
    folder: str,
    environment: Environment,
    *,
    limit: float,
    given: bytes = b"",
    first: int | None = None,
    last: int | None = None,
) -> Outcome:
    """Run a program for at most `limit` seconds. If it is cut short or cancelled, its process group ends.

    With `first`, it is ended once it has printed that many bytes. With `last`, it is a user's command: that many bytes
    of the end of its stdout and stderr are kept together, and whatever it leaves in its group ends with it.
    """
    process, reader = await asyncio.get_running_loop().subprocess_exec(
        lambda: _Reader(first, last),
        *argv,
        cwd=folder,
        env={**environment.variables, "PWD": folder},
        umask=environment.umask,
        stdin=subprocess.PIPE if given else subprocess.DEVNULL,
        stderr=subprocess.STDOUT if last else subprocess.PIPE,
        start_new_session=True,
    )
    status = None
    try:
        if given:
            feed = cast(asyncio.WriteTransport, process.get_pipe_transport(0))
            feed.write(given)
            feed.write_eof()
        await _within(limit, reader.over)
        status = process.get_returncode()
        if status is not None and not last:
            await _within(GRACE, reader.closed)  # a hook may leave a job that holds the pipe
    finally:
        for number in (signal.SIGTERM, signal.SIGKILL) if status is None or last else ():
            with suppress(OSError):
                os.killpg(process.get_pid(), number)
            await _within(GRACE, reader.closed)
        process.close()
    if status is not None and status < 0:
        status = 128 - status
    return Outcome(status, bytes(reader.output), bytes(reader.complaint), reader.cut)


async def end_tagged(tag: str) -> None:
    await processes.end(await asyncio.to_thread(processes.tagged, tag), grace=GRACE)


async def _within(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
