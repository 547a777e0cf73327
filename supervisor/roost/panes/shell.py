"""Shell panes: noticing an agent that a person has typed by hand, which is then the shell's guest."""

import asyncio
import os
import time
from contextlib import suppress
from dataclasses import replace

import psutil

from roost import marker
from roost.catalog import SHELL, drift, registry
from roost.catalog.probe import known_version
from roost.errors import RoostError
from roost.panes import exits
from roost.panes.live import LiveLaunch
from roost.panes.pane_state import PaneState
from roost.panes.sessions.programs import is_prompt, is_script, vendor_of
from roost.records.rows import Launch
from roost.stores.location import locate, variables
from roost.system import processes
from roost.system.paths import Paths
from roost.text import control_in
from roost.vendor import Vendor

LOOKS = (0, 0.1, 0.4, 1.5, 4)  # seconds; a shell hands over the terminal before the new program has replaced it


class GuestWatch:
    """Watches who has a shell's terminal."""

    def __init__(self, pane: PaneState, shell: Launch) -> None:
        self.pane, self.db, self.shell = pane, pane.db, shell
        self._foreground: int | None = None
        self._entered_at = 0.0
        self._looks: list[float] = []

    @classmethod
    def of(cls, pane: PaneState, launch: Launch) -> "GuestWatch | None":
        return cls(pane, launch) if launch.vendor == SHELL else None

    async def successor(self, live: LiveLaunch) -> Launch | None:
        """The launch that takes over the terminal from the live one, if any does."""
        foreground, now = live.host.terminal.foreground, time.monotonic()
        if live.launch.guest:
            return None if foreground == live.launch.pid else await self._see_off(live)
        if (foreground, live.host.terminal.entered_at) != (self._foreground, self._entered_at):
            self._foreground, self._entered_at = foreground, live.host.terminal.entered_at
            self._looks = [now + delay for delay in LOOKS]
        if not (foreground and self._looks and self._looks[0] <= now):
            return None
        del self._looks[0]
        await self._note_folder()
        if guest := await asyncio.to_thread(recognise, self.pane.context.paths, self.shell, foreground):
            self._foreground, self._looks = None, []
            with self.db.transaction():
                guest = self.db.insert(replace(guest, guest=True))
                self.db.emit("launch.started", guest.pane, vendor=guest.vendor, pid=guest.pid)
        return guest

    def due(self) -> float | None:
        """Seconds until the next look."""
        return max(0, self._looks[0] - time.monotonic()) if self._foreground and self._looks else None

    async def _note_folder(self) -> None:
        """A shell is brought back in the folder that it was last in."""
        folder = await asyncio.to_thread(_folder_of, self.shell.pid)
        if folder and not control_in(folder) and folder != os.path.realpath(self.shell.cwd):
            self.shell = self.db.update(self.shell, cwd=folder)

    async def _see_off(self, live: LiveLaunch) -> Launch:
        guest, queue = live.launch, self.pane.queue
        await exits.settle(self.pane, live.session, "interrupted")
        stopped = self.pane.row.stopped  # then the guest is what a resume brings back
        with self.db.transaction():
            while not stopped and (prompt := queue.next()):  # the shell would run it as a command
                queue.move(prompt, "cancelled", f"{guest.vendor} left the shell before its turn.")
            self.db.update(guest, ended_at=time.time(), cut_off=stopped)
            self.db.emit("launch.exited", guest.pane, exit_code=None)
        return self.shell


def recognise(paths: Paths, hosted: Launch, pid: int) -> Launch | None:
    """`hosted` as the agent that a process is, if it is one. It is known by its name, and is never run to ask."""
    try:
        if (found := _agent_in(psutil.Process(pid), wrapped=pid != hosted.pid)) is None:
            return None
        process, vendor, program = found
        env, cwd = processes.environment(process), process.cwd()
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


def _agent_in(process: psutil.Process, *, wrapped: bool) -> tuple[psutil.Process, Vendor, str] | None:
    """The agent that a process is; or if it may be `wrapped`, the one that a script of any name has started."""
    argv = process.cmdline()
    if named := vendor_of(argv, registry.load_all()[0]):
        return process, *named
    children = process.children() if wrapped and is_script(argv) else []
    return next(filter(None, (_agent_in(child, wrapped=True) for child in children)), None)


def _folder_of(pid: int | None) -> str | None:
    with suppress(psutil.Error):
        if pid and is_prompt((process := psutil.Process(pid)).cmdline()):
            return process.cwd()
    return None
