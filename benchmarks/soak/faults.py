"""What is killed, and the load on the machine."""

import os
import random
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import psutil

from benchmarks.soak.world import Seat, World
from roost.errors import RoostError

VICTIMS = ("daemon", "host", "agent", "gateway", "connection")
OUTAGE = 0.5  # seconds for which the other machine refuses connections


@dataclass(frozen=True)
class Kill:
    victim: str
    at: float


class Faults:
    def __init__(self, world: World, seed: int, every: float) -> None:
        self.world, self.every, self._chance = world, every, random.Random(seed)
        self.kills: list[Kill] = []
        self.spare_daemons = False

    def strike(self, done: threading.Event) -> None:
        while not done.wait(self._chance.expovariate(1 / self.every)):
            victim, seat = self._chance.choice(VICTIMS), self._chance.choice(self.world.seats)
            with suppress(RoostError, psutil.Error):
                if victim == "connection":
                    self.world.sshd.cut()
                    time.sleep(OUTAGE)
                    self.world.sshd.start()
                elif (found := self._find(victim, seat)) and found.environ().get("HOME") == str(seat.stage.home):
                    found.kill()
                else:
                    continue
                self.kills.append(Kill(victim, time.time()))

    def _find(self, victim: str, seat: Seat) -> psutil.Process | None:
        if victim == "daemon":
            return None if self.spare_daemons else psutil.Process(seat.stage.client.daemon()["pid"])
        if victim == "gateway":
            return next((each for each in seat.stage.processes() if "roost.gateway" in each.cmdline()), None)
        if (pid := seat.stage.client.pane(seat.name)["pid"]) is None:
            return None
        return psutil.Process(pid).parent() if victim == "host" else psutil.Process(pid)


@contextmanager
def busy_cores() -> Iterator[None]:
    """A process that spins for each core, for as long as this one lives."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: pass"
    with ExitStack() as cleanup:
        for _ in os.sched_getaffinity(0):
            cleanup.callback(cleanup.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield
