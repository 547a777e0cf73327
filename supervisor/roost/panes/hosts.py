"""The daemon's side of the host protocol."""

import asyncio
import itertools
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from roost.errors import Conflict, Invalid, RoostError
from roost.host import protocol
from roost.panes.facts import Facts
from roost.system import ipc

ANSWER_LIMIT = 20  # seconds


class HostGone(Conflict):
    pass


class Nursery:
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


def left_behind(folder: Path) -> dict[str, Any] | None:
    """The exit status and last screen of a host that has ended; None if it was killed."""
    try:
        return dict(json.loads((folder / protocol.EXIT).read_text()))
    except (OSError, ValueError):
        return None


class HostLink(asyncio.Protocol):
    """A connection to one host. `changed` is called when its facts change, and when its command or the host ends."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.facts = Facts()
        self.pid = self.host_pid = 0
        self.exit: dict[str, Any] | None = None
        self.closed = False
        self._changed = changed
        self._decoder = protocol.Decoder()
        self._numbers = itertools.count(1)
        self._answers: dict[int, asyncio.Future[dict[str, Any] | None]] = {}

    @classmethod
    async def connect(cls, folder: Path, changed: Callable[[], None]) -> "HostLink | None":
        try:
            sock = ipc.connect(folder / protocol.SOCKET)
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        return (await asyncio.get_running_loop().create_unix_connection(lambda: cls(changed), sock=sock))[1]

    @property
    def running(self) -> bool:
        return self.exit is None and not self.closed

    async def ask(self, op: str, **arguments: object) -> dict[str, Any]:
        reply, number = None, next(self._numbers)
        if not self.closed:
            self._answers[number] = asyncio.get_running_loop().create_future()
            self._transport.write(protocol.encode({"op": op, "n": number, **arguments}))
            try:
                reply = await asyncio.wait_for(self._answers[number], ANSWER_LIMIT)
            except TimeoutError:
                raise RoostError("The pane's host does not answer.", "`roost stop` ends it.") from None
            finally:
                del self._answers[number]
        if reply is None or (self.exit and "error" in reply):
            raise HostGone("The pane has exited.")
        if "error" in reply:
            raise Invalid(reply["error"])
        return reply

    async def release(self) -> None:
        """Let a host go that stayed on to keep the environment for a restart."""
        with suppress(RoostError):
            await self.ask("release")
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        for message in self._decoder.feed(data):
            if message.get("facts"):
                self.facts = Facts.of(message["facts"])
            match message["op"]:
                case "hello":
                    self.pid, self.host_pid = message["pid"], message["host_pid"]
                case "reply" if (answer := self._answers.get(message["n"])) and not answer.done():
                    answer.set_result(message)
                case "exit":
                    self.exit = message
                    self._changed()
                case "facts":
                    self._changed()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed = True
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result(None)
        self._changed()
