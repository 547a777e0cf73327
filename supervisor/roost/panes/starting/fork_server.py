"""Starting hosts."""

import asyncio
import json
import sys
from collections.abc import Mapping
from contextlib import suppress

from roost.errors import Invalid, RoostError

ANSWER_LIMIT = 20  # seconds


class ForkServer:
    """The process from which hosts are forked, so that they share its memory."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def spawn(self, spec: Mapping[str, object]) -> int:
        """Start a host, and return the pid of its command."""
        async with self._turn:
            line = b""
            try:
                line = await asyncio.wait_for(self._ask(spec), ANSWER_LIMIT)
            except TimeoutError:
                fix = "See that its folder and its program can be read, and try again."
                raise RoostError(f"The pane's host has not started after {ANSWER_LIMIT} s.", fix) from None
            finally:
                if not line:
                    self._abandon()
        if not line:
            raise RoostError("The process that starts hosts died.", "Try again; the daemon's log may say why.")
        answer = json.loads(line)
        if "error" in answer:
            raise Invalid(answer["error"])
        return int(answer["pid"])

    async def _ask(self, spec: Mapping[str, object]) -> bytes:
        if self._process is None or self._process.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", "roost.host", stdin=pipe, stdout=pipe
            )
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(spec).encode() + b"\n")
        return await self._process.stdout.readline()

    def _abandon(self) -> None:
        """Or its late answer would pass for the next one. A host that then has nobody to answer hangs up and ends."""
        if self._process:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._process = None
