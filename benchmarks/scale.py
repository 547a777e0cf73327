"""Many panes. Each is a real goose; the load is goose's own recorded output, replayed into their terminals."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil

from benchmarks import rig, turns
from roost.system import processes
from roost.verify.stage import Stage

RATE, WRITES = 5000, 10  # bytes a second for each pane, and writes a second
SECONDS = 10
# A line as goose 1.52.0 streams it, colour and all.
RECORDED = "\x1b[37mword0 word1 word2 word3 word4 word5 word6 word7 word8 word9 word10 word11\x1b[0m\r\n\r\n"


def replay(terminals: Sequence[str], stop: threading.Event) -> float:
    """Returns the bytes a second that each terminal took."""
    descriptors = [os.open(terminal, os.O_WRONLY | os.O_NOCTTY) for terminal in terminals]
    chunk, written = (RECORDED * 100).encode()[: RATE // WRITES], 0
    began = due = time.monotonic()
    while not stop.is_set():
        for descriptor in descriptors:
            written += os.write(descriptor, chunk)
            due += 1 / WRITES / len(descriptors)
            time.sleep(max(0, due - time.monotonic()))
    for descriptor in descriptors:
        os.close(descriptor)
    return written / len(descriptors) / (time.monotonic() - began)


def under_load(stage: Stage) -> tuple[float, list[float]]:
    """roost's share of a core, and the delays of the turns that one more pane takes meanwhile."""
    terminals = [f"/proc/{pane['pid']}/fd/1" for pane in stage.client.panes()]
    rig.start(stage, "goose", "timed")
    listener, stop, delays = rig.Listener(stage), threading.Event(), []

    def take_turns() -> None:
        for _ in range(2 * SECONDS):
            delays.append(turns.turn_event(stage, listener, "timed"))
            time.sleep(0.25)

    with ThreadPoolExecutor(1) as pool:
        feeder = pool.submit(replay, terminals, stop)
        try:
            time.sleep(5)  # until the screens have filled
            share = rig.cpu_share(rig.roost_processes(stage), take_turns)
        finally:
            stop.set()
    assert feeder.result() > 0.95 * RATE
    listener.close()
    stage.client.remove("timed")
    return share, delays


def adoption(stage: Stage) -> float:
    """From a daemon's death to the answer of a `roost ls` that starts the next."""
    daemon, count = psutil.Process(stage.client.daemon()["pid"]), len(stage.client.panes())
    daemon.send_signal(signal.SIGKILL)
    rig.until(lambda: not processes.is_alive(daemon))
    began = time.perf_counter()
    listed = subprocess.check_output([stage.bin / "roost", "ls"], env=stage.env, text=True)
    took = time.perf_counter() - began
    assert listed.count(" idle ") == count
    return took


def measure(executables: dict[str, Path], count: int) -> None:
    with Stage(executables) as stage:

        def add(number: int) -> None:
            rig.start(stage, "goose", f"pane{number}")
            stage.client.turn_of(stage.client.send(f"pane{number}", "hello")["id"], timeout=rig.PATIENCE)

        add(0)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(add, range(1, count)))
        time.sleep(30)  # until the hosts have compressed their scrollback
        ours = rig.roost_processes(stage)
        idle = rig.cpu_share(ours, lambda: time.sleep(SECONDS))
        memory = sum(process.memory_full_info().pss for process in ours) / 1e6
        adopted = median(adoption(stage) for _ in range(3))
        busy, delays = under_load(stage)
        late = f"{turns.milliseconds(delays)}, {turns.milliseconds([max(delays)])}"
        rig.row(count, f"{idle:.2f}%", f"{memory:.0f} MB", f"{adopted:.2f} s", f"{busy:.1f}%", late)


def main() -> None:
    executables = rig.fetch_and_seal("goose")
    rig.header("Panes", "CPU, idle", "Memory (PSS)", "Adoption", "CPU, 5 KB/s each", "Turn end then: median, slowest")
    for count in (10, 100):
        measure(executables, count)
