"""One machine. Its task stays connected, and keeps a copy of that machine's panes and events."""

import asyncio
import random
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from roost import shapes
from roost.errors import NotFound, RoostError, Unavailable
from roost.host import protocol
from roost.machines import feed, intake, ssh
from roost.machines.addresses import Addresses
from roost.machines.connection import Connection, control
from roost.machines.notices import Notices
from roost.machines.outbox import Outbox
from roost.machines.replies import Lost, Reply
from roost.panes.context import Context, log
from roost.records import machines
from roost.records.machines import MachineRow
from roost.text import excerpt

T = TypeVar("T")
SILENCE = 11  # seconds, in which two beats of the feed are missed
FIRST_DELAY, LONGEST_DELAY = 0.25, 30  # seconds between tries; the delay doubles
REFUSED_DELAY = 300  # the same after a failed sign-in, as servers ban those who fail often
HEAD_START = 3  # seconds
FRESH_LIMIT = 0.5
SETTLED = 10  # seconds that a connection must last for the delay to start again
LARGE = 1 << 18  # bytes of a reply that is parsed off the loop


def next_delay(last: float, problem: RoostError, *, held: bool) -> float:
    """The seconds until the next try, after a connection that `held` for a while or did not."""
    if isinstance(problem, ssh.NeedsPerson):
        return REFUSED_DELAY
    return FIRST_DELAY if held else min(last * 2, LONGEST_DELAY)


def _last_seen(stored: dict[int, shapes.Pane]) -> dict[int, shapes.Pane]:
    """An earlier release may have stored them, with fewer fields. One that no longer reads is fetched again."""
    panes = {}
    for pane_id, pane in stored.items():
        with suppress(intake.Unreadable):
            panes[pane_id] = intake.conform(shapes.Pane, pane)
    return panes


class Machine:
    def __init__(self, context: Context, row: MachineRow, notices: Notices) -> None:
        self.context, self.db, self.row, self.name = context, context.db, row, row.name
        self.state: shapes.MachineState = "connecting"
        self.problem: RoostError | None = None
        self.panes = _last_seen(machines.panes(self.db, row.id))
        self.outbox = Outbox(self)
        self.addresses = Addresses(
            row.name, row.id, lambda: {pane["name"] for pane in self.panes.values()}, self.outbox.id_here
        )
        self.removed = False
        self._seen_at, self._made_at = row.seen_at, time.monotonic()
        self._answers = self._copied = 0  # how many requests it has answered, and how many of those the copy reflects
        self._refresh: tuple[int, float] = 0, 0  # for how many a catch-up was last begun, and when
        self._notices, self._noticed = notices, 0.0
        self._connection: Connection | None = None
        self._changed = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def ssh(self) -> ssh.Ssh:
        return ssh.Ssh.to(self.name, self.row.destination, self.context.paths)

    @property
    def connection(self) -> Connection:
        if self._connection is None:
            raise Lost(self.absence, "See `roost machines`.")
        return self._connection

    @property
    def absence(self) -> str:
        seen = time.strftime(" It was last seen on %b %d at %H:%M.", time.localtime(self._seen_at))
        need = f" {self.problem.message}" if isinstance(self.problem, ssh.NeedsPerson) else ""
        return f"{self.name} is {self.state}.{seen if self._seen_at else ''}{need}"

    def view(self) -> shapes.Machine:
        return shapes.Machine(
            name=self.name,
            state=self.state,
            version=self.row.version,
            error=str(self.problem) if self.problem else None,
            destination=self.row.destination,
            last_seen=None if self._connection else self._seen_at,
        )

    def views(self) -> list[shapes.Pane]:
        panes, kept, why = list(self.panes.values()), machines.kept_counts(self.db, self.row.id), self.absence
        if not self._connection:
            panes = [intake.out_of_reach(pane, why, self._seen_at or 0) for pane in panes]
        return [{**pane, "queued": pane["queued"] + kept[pane["id"]]} if pane["id"] in kept else pane for pane in panes]

    def find(self, address: str) -> shapes.Pane | None:
        return next((pane for pane in self.panes.values() if pane["name"] == address), None)

    async def named(self, name: str) -> shapes.Pane:
        await self.settled()
        address = self.addresses.of(name)
        if self._copied < self._answers or not self.find(address):
            await self.catch_up()
        if pane := self.find(address):
            return pane
        raise NotFound(f"No pane is named '{excerpt(address, 80)}'.", "See `roost ls`.")

    # Asking it

    async def call(
        self, shape: type[T], method: str, target: str, body: object = None, *, pane: str | None = None
    ) -> T:
        return await self.read(shape, await self.connection.requests.send(method, target, body), pane)

    async def read(self, shape: type[T], reply: Reply, pane: str | None = None) -> T:
        """The reply as it reads here; a refusal is raised."""

        def checked() -> Any:
            value = intake.parse(raw or b"null")
            if reply.status >= 300:
                raise self.addresses.refusal(value, pane)
            return intake.conform(shape, value)

        try:
            raw = await reply.whole()
            self._answers += 1
            value = await asyncio.to_thread(checked) if len(raw) > LARGE else checked()
            result: T = self.addresses.rewrite(shape, value)
        except intake.Unreadable as error:
            raise self.connection.mismatch(str(error)) from None
        return result

    async def catch_up(self) -> None:
        """Return once the copy has all that had happened there when this was called, or the machine is lost."""
        with suppress(RoostError):
            answers, reply = self._answers, await self.connection.requests.send("GET", "/v1/events/latest")
            seq = intake.conform(dict[str, int], intake.parse(await reply.whole())).get("seq", 0)
            await self.until(lambda: not self._connection or (self.row.cursor or 0) >= seq, SILENCE)
            self._copied = max(self._copied, answers)
            self.stir(logged=False)

    async def fresh(self) -> None:
        """Give the copy a moment to show what has just been done there. However slow it is, that is all it gets."""
        await self.head_start()
        if (answers := self._answers) > max(self._copied, self._refresh[0]):
            self._refresh = answers, time.monotonic()
            self.context.start(self.catch_up())
        left = self._refresh[1] + FRESH_LIMIT - time.monotonic()
        await self.until(lambda: self._copied >= answers or not self._connection, left)

    async def settled(self) -> None:
        """A new daemon has yet to connect, and what is meant for this machine waits for that."""
        await self.until(lambda: self.state != "connecting", 2 * SILENCE)

    async def head_start(self) -> None:
        """The same, but briefly, for what covers all machines."""
        await self.until(lambda: self.state != "connecting", self._made_at + HEAD_START - time.monotonic())

    async def until(self, holds: Callable[[], object], seconds: float | None) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    await self._changed.wait()
        return bool(holds())

    def stir(self, *, logged: bool = True) -> None:
        """Wake all who wait on this machine, and if something was `logged`, those who follow events."""
        self._changed.set()
        self._changed = asyncio.Event()
        for listener in self.db.listeners if logged else ():
            listener(None, "machine.heard")

    # Its task

    async def connect(self, *, restart: bool) -> None:
        """Start again at once, and return once that has worked or failed."""
        await self.disconnect()
        self.start(restart=restart)
        await self.until(lambda: self.state != "connecting", None)

    def start(self, *, restart: bool = False) -> None:
        """With `restart`, its daemon is first replaced."""
        self.state, self.problem = "connecting", None
        self._task = self.context.start(self._stay_connected(restart))

    async def disconnect(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self.state = "connecting"

    async def _stay_connected(self, restart: bool) -> None:
        delay = FIRST_DELAY
        while True:
            connection, began = Connection(self.ssh), time.monotonic()
            try:
                await connection.open(self.row.command, restart=restart)
                restart = False
                await self._follow(connection)
            except intake.Unreadable as error:
                problem = connection.mismatch(str(error))
            except RoostError as error:
                problem = error
            except TimeoutError:
                problem = Unavailable(f"It has been silent for {SILENCE} s.")
                await control(self.ssh, "exit")  # or ssh would deliver what it holds, if the link came back
            except Exception as error:
                log.exception("The connection to %s failed", self.name)
                problem = RoostError(f"The daemon failed: {error!r}.", "Its log has the details.")
            finally:
                connection.close()
                was_connected, self._connection = self._connection is not None, None
            self.problem = problem
            self._become("unreachable")
            delay = next_delay(delay, problem, held=was_connected and time.monotonic() - began > SETTLED)
            await asyncio.sleep(delay * random.uniform(0.8, 1))

    async def _follow(self, connection: Connection) -> None:
        cursor = "" if self.row.cursor is None else f"?after_seq={self.row.cursor}&noticed={self._noticed}"
        try:
            reply = await asyncio.wait_for(connection.requests.send("GET", f"/v1/feed{cursor}"), 3 * SILENCE)
        except Lost:
            fix = "Its sshd must allow that, with AllowTcpForwarding and AllowStreamLocalForwarding."
            raise Unavailable("ssh could not forward its daemon's socket.", fix) from None
        async for line in reply.lines(SILENCE):
            self._seen_at = now = time.time()
            if line:
                self._take(connection, intake.conform(feed.News, intake.parse(line)))
            elif now - (self.row.seen_at or 0) > 60:
                self.row = self.db.update(self.row, seen_at=now)
            if line and not self._connection:
                self._connection, self.problem = connection, None
                self._become("connected")
                self.outbox.flush()
            await asyncio.sleep(0)
        raise Lost("The connection has ended.")

    def _take(self, connection: Connection, news: feed.News) -> None:
        """The events and the cursor commit together, so that a crash neither repeats nor skips one."""
        before, ids = self.panes, set(map(self.addresses.pane_id, news["ids"]))
        names = {*self.addresses.known(), *(self.addresses.of(pane["name"]) for pane in news["panes"])}
        arrived = replace(self.addresses, known=lambda: names).rewrite(list[shapes.Pane], news["panes"])
        changed = {pane["id"]: pane for pane in arrived if pane["id"] in ids}
        self.panes = {each: pane for each, pane in (before | changed).items() if each in ids}
        with self.db.transaction():
            events = [self.addresses.event(event, news["keys"]) for event in news["events"]]
            for event in events:
                machines.log(self.db, event["at"], event["kind"], event["pane"], event["data"])
            machines.save_panes(self.db, self.row.id, changed.values(), before.keys() - ids)
            row = self.db.update(self.row, cursor=news["seq"], seen_at=self._seen_at, version=connection.version)
        self.row, self._noticed = row, news["noticed"]
        for address, notice in {self.addresses.of(each["pane"]): each for each in news["notices"]}.items():
            if pane := self.find(address):
                self._notices.give(notice, pane)
        launches = {pane["launch"] for pane in self.panes.values()}
        for launch in {pane["launch"] for pane in before.values()} - launches:
            if launch and (folder := self.ssh.folder / "launches" / launch).exists():
                shutil.rmtree(folder, ignore_errors=True)
                self.context.start(connection.cancel(f"launches/{launch}/{protocol.SOCKET}"))
        self.stir(logged=bool(events or changed))  # two machines that have added each other must come to rest

    def _become(self, state: shapes.MachineState) -> None:
        if state != self.state:
            self.state, told = state, {"machine": self.name, "error": self.problem and str(self.problem)}
            with suppress(Unavailable), self.db.transaction():
                for address in (None, *(pane["name"] for pane in self.panes.values())):
                    machines.log(self.db, None, f"machine.{state}", address, told)
                self.row = self.db.update(self.row, seen_at=self._seen_at)
            self.stir()
