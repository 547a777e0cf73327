"""The one client of a host. `requests.py` describes each request.

It never blocks by itself, so any loop can drive it: asyncio's after `listen`, or a `select` on `wire.fd` that calls
`receive`. A request gives an `Answer`, which is either awaited or waited for.
"""

from __future__ import annotations

import itertools
import select
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from roost.errors import Conflict, Invalid, RoostError
from roost.host import protocol
from roost.host.messages import Exit, Hello, Terminal, Typed
from roost.host.protocol import Message
from roost.host.wire import Wire
from roost.system import ipc

if TYPE_CHECKING:
    from roost.matching import Form, Sight

T = TypeVar("T")
ANSWER_LIMIT = 8  # seconds
TYPING_LIMIT = 20  # the same, where the program must first read what is typed


class HostGone(Conflict):
    pass


class HostSilent(RoostError):
    """It lives, but does not answer, as when it has been suspended."""

    def __init__(
        self,
        message: str = "The pane's host does not answer.",
        fix: str = "roost keeps trying, and `roost stop` ends it.",
    ) -> None:
        super().__init__(message, fix)


def host_lives(folder: Path) -> bool:
    return ipc.is_locked(folder / protocol.LOCK)


class Answer(Generic[T]):
    def __init__(self, client: HostClient, read: Callable[[Message], T], limit: float) -> None:
        self._client, self._read, self._limit = client, read, limit
        self._reply: Message | None = None
        self._done = False
        self._tell: Callable[[], object] = lambda: None

    def settle(self, reply: Message | None) -> None:
        self._reply, self._done = reply, True
        self._tell()

    def wait(self) -> T:
        deadline = time.monotonic() + self._limit
        while not self._done and (left := deadline - time.monotonic()) > 0:
            self._client.poll(left)
        return self._result()

    def __await__(self) -> Generator[Any, None, T]:
        import asyncio  # which the workspace does without

        if not self._done:
            arrived = asyncio.Event()
            self._tell = arrived.set
            timer = asyncio.get_running_loop().call_later(self._limit, arrived.set)
            yield from arrived.wait().__await__()
            timer.cancel()
        return self._result()

    def _result(self) -> T:
        if not self._done:
            self._client.silent = True
            raise HostSilent
        if self._reply is None or (self._client.exit and "error" in self._reply):
            raise HostGone("The pane has exited.")
        if "error" in self._reply:
            raise Invalid(self._reply["error"])
        return self._read(self._reply)


class HostClient:
    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.hello: Hello | None = None
        self.terminal = Terminal()  # as last told
        self.exit: Exit | None = None
        self.silent = False  # a request has timed out, and nothing has come since
        self._numbers = itertools.count(1)
        self._answers: dict[int, Answer[Any]] = {}
        self._loop: Any = None

    @classmethod
    def connect(cls, folder: Path) -> HostClient | None:
        """None if nothing listens in a launch's folder."""
        try:
            return cls(Wire(ipc.connect(folder / protocol.SOCKET)))
        except (FileNotFoundError, ConnectionRefusedError):
            return None

    @property
    def running(self) -> bool:
        return self.exit is None and not self.wire.ended

    # Supervising

    def greeted(self, limit: float = ANSWER_LIMIT) -> Answer[Hello]:
        answer = Answer(self, lambda wire: self.hello or _hello(wire), limit)
        if self.hello or self.wire.ended:
            answer.settle({} if self.hello else None)
        else:
            self._answers[0] = answer
        return answer

    def watch(self, rules: Mapping[str, Form], *, agent: bool = False) -> Answer[Terminal]:
        """An `agent` is kept at a size in which its rules can be read."""
        return self.request("watch", lambda _: self.terminal, rules=rules, agent=agent)

    def look(self) -> Answer[Terminal]:
        """The terminal, after all that the program has written by now."""
        return self.request("look", lambda _: self.terminal)

    def wrote_at(self) -> Answer[float]:
        """When a person last typed text."""
        return self.request("look", lambda reply: float(reply["wrote_at"]))

    def sight(self) -> Answer[Sight]:
        from roost.matching import Sight  # which the workspace does without

        return self.request("sight", lambda reply: Sight(**reply["sight"]))

    def screen(self, *, ansi: bool = False, history: int = 0) -> Answer[str]:
        return self.request("screen", lambda reply: str(reply["text"]), ansi=ansi, history=history)

    def submit(
        self,
        ticket: str,
        text: str,
        *,
        parts: Sequence[tuple[str, str | None]] = (),
        inbox: str | None = None,
        pause: float = 0,
        lines: bool = False,
        spare_draft: bool = False,
    ) -> Answer[Typed]:
        """Paste `text` and press Enter, if the rule `ready` holds. A ticket is typed only once.

        If they are given, the host pastes the `parts` instead, or adds the line `inbox` to its launch's inbox.
        """
        how = {"guard": "ready", "paste": True, "pause": pause, "lines": lines, "spare_draft": spare_draft}
        return self.request("submit", Typed.of, TYPING_LIMIT, id=ticket, text=text, parts=parts, inbox=inbox, **how)

    def has_typed(self, ticket: str) -> Answer[bool]:
        return self.request("typed", lambda reply: bool(reply["typed"]), id=ticket)

    def press(
        self,
        keys: Sequence[str],
        *,
        gap: float = 0,
        guard: str | None = None,
        since: float | None = None,
        person: bool = False,
    ) -> Answer[Typed]:
        """Press keys; with a `guard`, only if that rule holds, and has from exactly `since` if that is given."""
        limit = ANSWER_LIMIT + gap * len(keys)
        return self.request("keys", Typed.of, limit, keys=keys, gap=gap, guard=guard, since=since, person=person)

    def environment(self) -> Answer[tuple[dict[str, str], int]]:
        """The program's variables and umask."""
        return self.request("env", lambda reply: (reply["env"], reply["umask"]))

    def release(self) -> Answer[None]:
        """Let a host go that stayed on after its program."""
        return self.request("release", lambda _: None)

    # Viewing. None of these is answered.

    def view(self, cols: int, rows: int) -> None:
        self.send({"op": "view", "cols": cols, "rows": rows})

    def view_passively(self) -> None:
        """Get frames at whatever size the pane has."""
        self.send({"op": "view", "passive": True})

    def input(self, data: str, kind: str = "key") -> None:
        self.send({"op": "input", "data": data, "kind": kind})

    def type(self, printable: bytes) -> None:
        self.wire.write(protocol.encode_typed(printable))

    def focus(self, gained: bool) -> None:
        self.send({"op": "focus", "gained": gained})

    def colors(self, colors: Sequence[object]) -> None:
        self.send({"op": "colors", "colors": colors})

    def history(self, limit: int | None = None) -> None:
        self.send({"op": "history", "limit": limit})

    # The connection

    def request(self, op: str, read: Callable[[Message], T], limit: float = ANSWER_LIMIT, **fields: Any) -> Answer[T]:
        answer, number = Answer(self, read, limit), next(self._numbers)
        if self.wire.ended:
            answer.settle(None)
        else:
            self._answers[number] = answer
            self.send({"op": op, "n": number, **fields})
        return answer

    def send(self, message: Message) -> None:
        self.wire.send(message)
        if self._loop and self.wire.backlog:
            self._loop.add_writer(self.wire.fd, self._write_on)

    def receive(self) -> list[Message]:
        """Take in what has arrived, and return all of it but the answers."""
        news, self.silent = [], False
        for message in self.wire.receive():
            op = message["op"]
            if op == "hello":
                self.hello = _hello(message)
            elif op == "exit":
                self.exit = Exit.of(message)
            elif "facts" in message:
                self.terminal = Terminal.of(message["facts"])
            if op in ("hello", "reply") and (answer := self._answers.pop(message.get("n", 0), None)):
                answer.settle(message)
            else:
                news.append(message)
        if self.wire.ended:
            self.close()
        return news

    def poll(self, seconds: float) -> list[Message]:
        """Wait that long for something to arrive."""
        fd = self.wire.fd
        readable, writable, _ = select.select([fd], [fd] if self.wire.backlog else [], [], seconds)
        if writable:
            self.wire.write()
        return self.receive() if readable else []

    def listen(self, heard: Callable[[list[Message]], object]) -> None:
        """Run on asyncio's loop. `heard` gets what arrives unasked, and is told of a hang-up or a silence's end."""
        import asyncio

        def read() -> None:
            was_silent = self.silent
            if (news := self.receive()) or self.wire.ended or was_silent:
                heard(news)

        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.wire.fd, read)

    def close(self) -> None:
        if self._loop:
            self._loop.remove_reader(self.wire.fd)
            self._loop.remove_writer(self.wire.fd)
            self._loop = None
            self.wire.backlog.clear()  # sending it could block the loop
        self.wire.close()
        while self._answers:
            self._answers.popitem()[1].settle(None)

    def _write_on(self) -> None:
        self.wire.write()
        if not self.wire.backlog:
            self._loop.remove_writer(self.wire.fd)


def _hello(wire: Message) -> Hello:
    return Hello(wire["pid"], wire["host_pid"], frozenset(wire.get("capabilities", ())))
