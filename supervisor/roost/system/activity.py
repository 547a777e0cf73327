"""Whether a program is computing, or waits for something."""

import sys
import time
from contextlib import suppress

import psutil

from roost.system.processes import tree

SHARE = 0.25  # of the processor time that it could have had; a spinner takes less
# On macOS psutil calls every process running, even one that sleeps.
WANTING = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP) if sys.platform == "linux" else ()


class Activity:
    def __init__(self) -> None:
        self._used: dict[int, float] = {}
        self._at = time.monotonic()

    def is_computing(self, pid: int) -> bool:
        """Whether its tree wants the processor or the disk now, or has used the processor since the last call."""
        used, wanting, now = {}, False, time.monotonic()
        for process in tree(pid):
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                used[process.pid] = times.user + times.system
                wanting |= process.status() in WANTING
        gained = sum(seconds - self._used.get(each, 0) for each, seconds in used.items())
        crowding = max(1.0, psutil.getloadavg()[0] / (psutil.cpu_count() or 1))
        possible, self._used, self._at = (now - self._at) / crowding, used, now
        return wanting or gained > SHARE * possible
