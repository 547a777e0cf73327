"""What is killed, and the load on the machine."""

import os
import random
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.soak.world import Seat, World
from roost.errors import RoostError

VICTIMS = ("daemon", "host", "agent", "gateway", "connection", "task")
OUTAGE = 0.5  # seconds for which the other machine refuses connections


@dataclass(frozen=True)
class Kill:
    victim: str
    at: float
    pane: str | None = None  # whose agent or host it was


class Faults:
    def __init__(self, world: World, seed: int, every: float) -> None:
        self.world, self.every, self._chance = world, every, random.Random(seed)
        self.kills: list[Kill] = []
        self.struck: dict[str | None, set[str]] = defaultdict(set)  # by machine, the tasks that lost an agent
        self.spare_daemons = False

    def strike(self, done: threading.Event) -> None:
        while not done.wait(self._chance.expovariate(1 / self.every)):
            victim, seat = self._chance.choice(VICTIMS), self._chance.choice(self.world.seats)
            with suppress(RoostError, psutil.Error):
                if victim == "task":
                    self._strike_a_task()
                    continue
                if victim == "connection":
                    self.world.sshd.cut()
                    time.sleep(OUTAGE)
                    self.world.sshd.start()
                elif (found := self._find(victim, seat)) and found.environ().get("HOME") == str(seat.stage.home):
                    found.kill()
                else:
                    continue
                self.kills.append(Kill(victim, time.time(), seat.address if victim in ("agent", "host") else None))

    def _strike_a_task(self) -> None:
        """The agent or the host of a task, or of its reviewer."""
        seats, client = {seat.address for seat in self.world.seats}, self.world.near.client
        if panes := [each for each in client.panes() if each["name"] not in seats and each["pid"]]:
            pane = self._chance.choice(panes)
            reviewed = [task for task in client.tasks(machine=pane["machine"]) if task["state"] == "reviewing"]
            found = self._chance.choice([agent := psutil.Process(pane["pid"]), _host_of(agent)])
            if found and found.environ().get("HOME") in [str(each.stage.home) for each in self.world.machines]:
                found.kill()
                self.kills.append(Kill("task", time.time()))
                self.struck[pane["machine"]] |= {
                    task["name"] for task in ([pane["task"]] if pane["task"] else reviewed)
                }

    def _find(self, victim: str, seat: Seat) -> psutil.Process | None:
        if victim == "daemon":
            return None if self.spare_daemons else psutil.Process(seat.stage.client.daemon()["pid"])
        if victim == "gateway":
            return next((each for each in seat.stage.processes() if "roost.gateway" in each.cmdline()), None)
        if (pid := seat.stage.client.pane(seat.name)["pid"]) is None:
            return None
        return _host_of(psutil.Process(pid)) if victim == "host" else psutil.Process(pid)


def _host_of(agent: psutil.Process) -> psutil.Process | None:
    return next((each for each in agent.parents() if "roost.host" in each.cmdline()), None)


@contextmanager
def busy_cores() -> Iterator[None]:
    """A process that spins for each core, for as long as this one lives."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
    with ExitStack() as cleanup:
        for _ in os.sched_getaffinity(0):
            cleanup.callback(cleanup.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield
