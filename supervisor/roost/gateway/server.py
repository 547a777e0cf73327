"""The gateway's process. It leaves when it has no generation and no daemon is connected."""

import asyncio
import json
import logging
import resource
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

from roost.gateway.generation import Generation
from roost.gateway.messages import LOCK, SOCKET
from roost.system import detaching, ipc

PATROL = 5  # seconds between looks for generations whose host has gone
LONGEST_LINE = 1 << 22
FILES = 10240  # each call holds two; this is the most that macOS allows


class Gateway:
    def __init__(self) -> None:
        self.generations: dict[str, Generation] = {}
        self.daemons: set[asyncio.StreamWriter] = set()
        self._claimed: set[str] = set()  # the generations that a connected daemon has opened, and will close
        self._left = asyncio.Event()

    async def serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_unix_server(self._attend, sock=listener, limit=LONGEST_LINE)
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._left.wait(), PATROL)
            self._left.clear()
            for launch, generation in list(self.generations.items()):
                if launch not in self._claimed and not ipc.is_locked(Path(generation.spec["host_lock"])):
                    await self._close(launch)
            if not self.generations and not self.daemons:
                return server.close()

    async def _attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.daemons.add(writer)
        try:
            async for line in reader:
                message, error = json.loads(line), None
                try:
                    await self._obey(message["launch"], message)
                except (OSError, ValueError) as failure:
                    error = str(failure)
                writer.write(json.dumps({"launch": message["launch"], "error": error}).encode() + b"\n")
        finally:
            self.daemons.discard(writer)
            self._claimed.clear()
            writer.close()
            for generation in self.generations.values():  # no new verdict on a budget will come, so the last stands
                generation.admission.amend({**generation.admission.terms, "judged": None})
            self._left.set()

    async def _obey(self, launch: str, message: dict[str, Any]) -> None:
        if "open" in message:
            self._claimed.add(launch)
        if "open" in message and launch not in self.generations:
            generation = Generation(message["open"], lambda: self._tell(launch))
            generation.admission.amend(message["terms"])
            try:
                await generation.open()
            except OSError:
                await generation.close()
                raise
            self.generations[launch] = generation
        elif "terms" in message and launch in self.generations:
            self.generations[launch].admission.amend(message["terms"])
        elif "close" in message:
            await self._close(launch)

    async def _close(self, launch: str) -> None:
        self._claimed.discard(launch)
        if generation := self.generations.pop(launch, None):
            await generation.close()

    def _tell(self, launch: str) -> None:
        for daemon in self.daemons:
            daemon.write(json.dumps({"launch": launch, "news": True}).encode() + b"\n")


def serve(state: Path) -> None:
    logging.disable()  # aiohttp's complaints quote requests
    with suppress(ValueError, OSError):
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, FILES)), hard))
    if ipc.take_lock(state / LOCK) is None:
        return
    listener = ipc.listen(state / SOCKET)
    detaching.ready()
    asyncio.run(Gateway().serve(listener))
