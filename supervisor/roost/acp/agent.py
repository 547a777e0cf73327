"""The agent's process. The library's own helper would drop the environment, and leave stderr undrained."""

import asyncio
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from roost.errors import Invalid

KEPT = 4096  # bytes of stderr
GRACE = 2  # seconds


class Agent:
    def __init__(self, name: str, process: Process) -> None:
        self.name, self.process = name, process
        self._stderr = b""
        self._draining = asyncio.create_task(self._drain())

    async def exited(self) -> None:
        """Not `Process.wait`, which also waits for any child that holds the agent's pipes."""
        while self.process.returncode is None:
            await asyncio.wait([self._draining], timeout=0.5)
            await asyncio.sleep(0.02)

    async def last_words(self) -> str:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.exited(), GRACE)
        code = self.process.returncode
        how = "closed its output" if code is None else f"exited with status {code if code >= 0 else 128 - code}"
        lines = [line for line in self._stderr.decode(errors="replace").splitlines() if line.strip()]
        return "\n".join([f"{self.name} {how}.", *lines[-4:]])

    async def _drain(self) -> None:
        while self.process.stderr and (data := await self.process.stderr.read(1 << 16)):
            self._stderr = (self._stderr + data)[-KEPT:]


@asynccontextmanager
async def spawned(command: Sequence[str]) -> AsyncIterator[Agent]:
    try:
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise Invalid(f"Cannot run {command[0]}: {error.strerror}.") from None
    agent = Agent(command[0], process)
    try:
        yield agent
    finally:
        for end in (process.terminate, process.kill):
            with suppress(ProcessLookupError, TimeoutError):
                end()
                await asyncio.wait_for(agent.exited(), GRACE)
