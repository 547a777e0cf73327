"""Starting hosts."""

import asyncio
import json
import sys
from collections.abc import Mapping

from roost.errors import Invalid, RoostError


class ForkServer:
    """The process from which hosts are forked, so that they share its memory."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def spawn(self, spec: Mapping[str, object]) -> int:
        """Start a host, and return the pid of its command."""
        async with self._turn:
            if self._process is None or self._process.returncode is not None:
                pipe = asyncio.subprocess.PIPE
                self._process = await asyncio.create_subprocess_exec(
                    sys.executable, "-P", "-m", "roost.host", stdin=pipe, stdout=pipe
                )
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(json.dumps(spec).encode() + b"\n")
            answer = json.loads(await self._process.stdout.readline() or "null")
            if answer is None:
                self._process = None
                raise RoostError("The process that starts hosts died.", "Try again; the daemon's log may say why.")
        if "error" in answer:
            raise Invalid(answer["error"])
        return int(answer["pid"])
