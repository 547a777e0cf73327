"""The daemon's connection to the gateway, which it starts when there is none."""

import asyncio
import json
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from roost.errors import Unavailable
from roost.gateway.messages import SOCKET
from roost.system import ipc

ANSWER_LIMIT = 3  # seconds
TRIES = 3  # a gateway that is just leaving still holds its lock


class GatewayClient:
    def __init__(self, state: Path) -> None:
        self.state = state
        self.wakers: dict[str, Callable[[], None]] = {}  # by launch; called on news, and when the gateway is lost
        self.opened: set[str] = set()  # the launches whose generation this connection has opened
        self._writer: asyncio.StreamWriter | None = None
        self._answers: deque[asyncio.Future[str | None]] = deque()
        self._connecting = asyncio.Lock()
        self._listening: asyncio.Task[None] | None = None

    async def open(self, launch: str, **message: object) -> None:
        """Opening a generation that is open changes only its terms."""
        await self._connect(start=True)
        await self.tell(launch, **message)
        self.opened.add(launch)

    async def close(self, launch: str) -> None:
        self.opened.discard(launch)
        with suppress(Unavailable):
            await self._connect(start=False)
            await self.tell(launch, close=True)
        self.wakers.pop(launch, None)
        if not self.wakers and self._writer:
            self._hang_up(self._writer)

    async def tell(self, launch: str, **message: object) -> None:
        if self._writer is None:
            raise Unavailable("The gateway is not running.")
        answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._answers.append(answer)
        self._writer.write(json.dumps({"launch": launch, **message}).encode() + b"\n")
        await asyncio.wait([answer], timeout=ANSWER_LIMIT)
        if error := answer.result() if answer.done() else "it does not answer":
            raise Unavailable(f"The gateway cannot serve this pane: {error}.")

    async def _connect(self, *, start: bool) -> None:
        async with self._connecting:
            for left in reversed(range(TRIES if start else 1)):
                if self._writer:
                    return
                try:
                    reader, self._writer = await asyncio.open_unix_connection(sock=ipc.connect(self.state / SOCKET))
                    self._listening = asyncio.create_task(self._listen(reader, self._writer))
                except OSError:
                    if left:
                        await self._start()

    async def _start(self) -> None:
        nothing = asyncio.subprocess.DEVNULL
        starter = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "roost.gateway", self.state),
            stdin=nothing,
            stdout=nothing,
            stderr=asyncio.subprocess.PIPE,
            cwd="/",
            start_new_session=True,
        )
        _, said = await starter.communicate()
        if starter.returncode:
            last = said.decode(errors="replace").strip().rpartition("\n")[2]
            raise Unavailable(f"The gateway could not start: {last or 'it was killed'}.")

    async def _listen(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError):
            while (line := await reader.readline()) and writer is self._writer:
                message = json.loads(line)
                if "error" in message:
                    self._answers.popleft().set_result(message["error"])
                elif wake := self.wakers.get(message["launch"]):
                    wake()
        self._hang_up(writer)

    def _hang_up(self, writer: asyncio.StreamWriter) -> None:
        writer.close()
        if writer is self._writer:
            self._writer = None
            self.opened.clear()
            while self._answers:
                self._answers.popleft().set_result("it has ended")
            for wake in self.wakers.values():
                wake()
