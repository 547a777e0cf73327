"""Running a project's commands: with a deadline, no input, and only the end of their output kept."""

import asyncio
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from roost import shapes
from roost.errors import Invalid
from roost.text import CONTROL

KEPT = 8 << 10  # bytes of a check's output
STYLE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([0-B])")


class _Tail(asyncio.SubprocessProtocol):
    def __init__(self, kept: int) -> None:
        self.kept, self.output = kept, bytearray()
        self.exited, self.closed = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.output += os.fsencode(data)
        del self.output[: -self.kept]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()


async def run(
    argv: Sequence[str], folder: str, env: Mapping[str, str], umask: int, limit: float, kept: int = KEPT
) -> shapes.Ran:
    """Whatever it leaves running in its process group ends with it."""
    try:
        process, tail = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Tail(kept),
            *argv,
            cwd=folder,
            env={**env, "PWD": folder},
            umask=umask,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot run {argv[0]!r} in {folder}: {error}.") from None
    try:
        await _within(limit, tail.exited)
        code = process.get_returncode()
    finally:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(OSError):
                os.killpg(process.get_pid(), number)
            await _within(2, tail.closed)
        process.close()
    signalled = code is not None and code < 0
    return shapes.Ran(exit_code=128 - code if code and signalled else code, output=tail.output.decode(errors="replace"))


async def run_line(command: str, folder: str, env: Mapping[str, str], umask: int, limit: float) -> shapes.Ran:
    """A line for the shell. Its output is plain text, fit to show and to put in a prompt."""
    ran = await run(["/bin/sh", "-c", command], folder, env, umask, limit)
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in STYLE.sub("", ran["output"]).split("\n")]
    late = f"\nroost ended it after {limit:g} s." if ran["exit_code"] is None else ""
    return {**ran, "output": (CONTROL.sub("", "\n".join(lines)).rstrip() + late).lstrip("\n")}


async def _within(seconds: float, event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
