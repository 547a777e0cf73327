"""Shell panes: noticing an agent that a person has typed by hand, which is then the shell's guest."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import replace

import psutil

from roost import marker
from roost.catalog import drift, registry
from roost.catalog.probe import known_version
from roost.errors import RoostError
from roost.panes import exits
from roost.panes.live import LiveLaunch
from roost.panes.record import Record
from roost.records.rows import Launch
from roost.stores.location import locate, variables
from roost.system import processes
from roost.system.paths import Paths
from roost.vendor import Vendor

INTERPRETERS = ("node", "python", "bun", "sh", "bash", "dash")
ENDINGS = (".js", ".mjs", ".cjs", ".py", ".exe")
LOOKS = (0, 0.1, 0.4, 1.5)  # seconds; a shell hands over the terminal before the new program has replaced it


class GuestWatch:
    """Watches who has a shell's terminal."""

    def __init__(self, pane: Record, shell: Launch) -> None:
        self.pane, self.db, self.shell = pane, pane.db, shell
        self._foreground: int | None = None
        self._looks: list[float] = []

    @classmethod
    def of(cls, pane: Record, launch: Launch) -> "GuestWatch | None":
        return cls(pane, launch) if launch.vendor == registry.SHELL else None

    async def successor(self, live: LiveLaunch) -> Launch | None:
        """The launch that takes over the terminal from the live one, if any does."""
        foreground, now = live.host.terminal.foreground, time.monotonic()
        if live.launch.guest:
            return None if foreground == live.launch.pid else await self._see_off(live)
        if foreground != self._foreground:
            self._foreground, self._looks = foreground, [now + delay for delay in LOOKS]
        if not (foreground and self._looks and self._looks[0] <= now):
            return None
        del self._looks[0]
        if guest := await asyncio.to_thread(recognise, self.pane.context.paths, self.shell, foreground):
            self._foreground, self._looks = None, []
            with self.db.transaction():
                guest = self.db.insert(replace(guest, guest=True))
                self.db.emit("launch.started", guest.pane, vendor=guest.vendor, pid=guest.pid)
        return guest

    def due(self) -> float | None:
        """Seconds until the next look."""
        return max(0, self._looks[0] - time.monotonic()) if self._foreground and self._looks else None

    async def _see_off(self, live: LiveLaunch) -> Launch:
        guest, queue = live.launch, self.pane.queue
        await exits.settle(self.pane, live.session, "interrupted", "")
        stopped = self.pane.row.stopped  # then the guest is what a resume brings back
        with self.db.transaction():
            while not stopped and (prompt := queue.next()):  # the shell would run it as a command
                queue.move(prompt, "cancelled", f"{guest.vendor} left the shell before its turn.")
            self.db.update(guest, ended_at=time.time(), cut_off=stopped)
            self.db.emit("launch.exited", guest.pane, exit_code=None)
        return self.shell


def vendor_of(argv: Sequence[str], vendors: Sequence[Vendor]) -> tuple[Vendor, str] | None:
    """The vendor that a command line runs, and the word that names its program."""
    interpreted = argv and os.path.basename(argv[0]).rstrip("0123456789.") in INTERPRETERS
    program = next((word for word in argv[1 if interpreted else 0 :] if not word.startswith("-")), "")
    name, ending = os.path.splitext(os.path.basename(program))
    fitting = (each for each in vendors if name in (each.program.name, *each.program.aliases))
    return next(((each, program) for each in fitting if ending in ("", *ENDINGS)), None)


def recognise(paths: Paths, hosted: Launch, pid: int) -> Launch | None:
    """`hosted` as the agent that a process is, if it is one. It is known by its name, and is never run to ask."""
    try:
        process = psutil.Process(pid)
        named = vendor_of(process.cmdline(), registry.load_all()[0])
        if named is None:
            return None
        (vendor, program), env, cwd = named, processes.environment(process), process.cwd()
        version = known_version(os.path.join(cwd, program) if "/" in program else program, env, paths.cache)
        return replace(
            hosted,
            vendor=vendor.name,
            cwd=cwd,
            pid=pid,
            store=str(locate(vendor.store, env, cwd, paths)) if vendor.store else None,
            store_env=variables(vendor.store, env) if vendor.store else {},
            marker=marker.mint(),
            marker_due=vendor.store is not None,
            version=version,
            drift=version and drift.drift(vendor, version, drift.passed(paths, vendor)),
            estimates=vendor.estimates,
            started_at=process.create_time(),
        )
    except (psutil.Error, RoostError):  # gone already
        return None
