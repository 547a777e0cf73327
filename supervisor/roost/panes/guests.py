"""Recognising an agent that a person has typed by hand in a shell pane."""

import asyncio
import os
import time
from collections.abc import Sequence

import psutil

from roost import marker
from roost.catalog import drift, registry
from roost.catalog.probe import probe
from roost.errors import RoostError
from roost.panes.agent import Agent
from roost.panes.context import Context
from roost.records.rows import Launch, PaneRow
from roost.stores.location import locate, variables
from roost.system import processes
from roost.vendor import Vendor

INTERPRETERS = ("node", "python", "bun", "sh", "bash", "dash")
LOOKS = (0, 0.1, 0.4, 1.5)  # seconds; a shell hands over the terminal before the new program has replaced it


class Door:
    """Watches who has a shell's terminal."""

    def __init__(self, context: Context, shell: Launch) -> None:
        self.context, self.db, self.shell = context, context.db, shell
        self._foreground: int | None = None
        self._looks: list[float] = []

    async def attend(self, seated: Agent) -> Launch | None:
        """The launch that takes over from the seated one, if any does."""
        foreground, launch, now = seated.facts.foreground, seated.launch, time.monotonic()
        if launch.guest:
            return None if foreground == launch.pid else await self._see_off(seated)
        if foreground != self._foreground:
            self._foreground, self._looks = foreground, [now + delay for delay in LOOKS]
        if not (foreground and self._looks and self._looks[0] <= now):
            return None
        del self._looks[0]
        if guest := await _recognise(self.context, self.shell, foreground):
            self._foreground, self._looks = None, []
            with self.db.transaction():
                guest = self.db.insert(guest)
                self.db.emit("launch.started", guest.pane, vendor=guest.vendor, pid=guest.pid)
        return guest

    def due(self) -> float | None:
        """Seconds until the next look."""
        return max(0, self._looks[0] - time.monotonic()) if self._foreground and self._looks else None

    async def _see_off(self, seated: Agent) -> Launch:
        guest = seated.launch
        await seated.finish("interrupted", "")
        stopped = self.db.get(PaneRow, guest.pane).stopped  # then the guest is what a resume brings back
        with self.db.transaction():
            while not stopped and (prompt := seated.queue.next()):  # the shell would run it as a command
                seated.queue.move(prompt, "cancelled", f"{guest.vendor} left the shell before its turn.")
            self.db.update(guest, ended_at=time.time(), cut_off=stopped)
            self.db.emit("launch.exited", guest.pane, exit_code=None)
        return self.shell


def vendor_of(argv: Sequence[str], vendors: Sequence[Vendor]) -> tuple[Vendor, str] | None:
    """The vendor that a command line runs, and the word that names its program."""
    interpreted = argv and os.path.basename(argv[0]).rstrip("0123456789.") in INTERPRETERS
    program = next((word for word in argv[1 if interpreted else 0 :] if not word.startswith("-")), "")
    name = os.path.splitext(os.path.basename(program))[0]
    return next(((each, program) for each in vendors if name in (each.program.name, *each.program.aliases)), None)


async def _recognise(context: Context, shell: Launch, pid: int) -> Launch | None:
    """A launch for the foreground process, if that is an agent."""
    try:
        process = psutil.Process(pid)
        named = vendor_of(process.cmdline(), registry.load_all()[0])
        if named is None:
            return None
        (vendor, program), env, cwd = named, processes.environment(process), process.cwd()
        command = os.path.join(cwd, program) if "/" in program else None
        version = (await asyncio.to_thread(probe, vendor.program, env, context.paths.cache, command)).version
        return Launch(
            pane=shell.pane,
            token=shell.token,
            guest=True,
            vendor=vendor.name,
            cwd=cwd,
            pid=pid,
            store=str(locate(vendor.store, env, cwd, context.paths)) if vendor.store else None,
            store_env=variables(vendor.store, env) if vendor.store else {},
            marker=marker.mint(),
            marker_due=vendor.store is not None,
            version=version,
            drift=drift.drift(vendor, version, drift.passed(context.paths, vendor)),
            estimates=vendor.estimates,
            started_at=process.create_time(),
        )
    except (psutil.Error, RoostError):  # gone already, or another program of the same name
        return None
