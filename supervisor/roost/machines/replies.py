"""What comes back from a machine's daemon: a reply of bounded size, or nothing."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from roost.errors import Unavailable
from roost.machines import intake

LONGEST_REPLY = 64 << 20


class Lost(Unavailable):
    """The machine cannot be reached. What was on its way there may or may not have arrived."""


@dataclass
class Reply:
    status: int
    chunks: AsyncIterator[bytes]

    async def whole(self) -> bytes:
        body = bytearray()
        async for chunk in self.chunks:
            body += chunk
            if len(body) > LONGEST_REPLY:
                raise intake.Unreadable(f"it is over {LONGEST_REPLY >> 20} MiB")
        return bytes(body)

    async def lines(self, silence: float | None = None) -> AsyncIterator[bytes]:
        """Raises TimeoutError once nothing has come for `silence` seconds."""
        begun = bytearray()
        while True:
            async with asyncio.timeout(silence):
                chunk = await anext(self.chunks, None)
            if chunk is None:
                return
            *ends, rest = chunk.split(b"\n")
            for end in ends:
                yield bytes(begun) + end
                begun.clear()
            begun += rest
            if len(begun) > LONGEST_REPLY:
                raise intake.Unreadable(f"a line is over {LONGEST_REPLY >> 20} MiB")
