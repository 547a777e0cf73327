"""What a machine must not be left with: a daemon that grows, processes without a pane, or a traceback."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks import rig
from roost.verify.stage import Stage

GROWTH = {"descriptors": 4, "MB": 8}  # that a daemon may show between two quiet moments, as by starting its fork server


def footprint(stage: Stage) -> dict[str, int]:
    """Descriptors are the fewest in three seconds: the last turns' checkpoints may still be running git, over pipes."""
    daemon, counts = psutil.Process(stage.client.daemon()["pid"]), []
    for _ in range(30):
        counts.append(descriptors(daemon, stage.home))
        time.sleep(0.1)
    return {"descriptors": min(counts), "MB": round(daemon.memory_info().rss / 1e6)}


def descriptors(process: psutil.Process, home: Path) -> int:
    """Less one connection for each thread to each CLI's database, which the thread keeps once it has read there."""
    files = (Path(file.path) for file in process.open_files())
    stores = Counter(file for file in files if file.is_relative_to(home) and file.suffix in (".db", ".db-wal"))
    return process.num_fds() - sum(min(count, process.num_threads()) for count in stores.values())


def growth(before: dict[str, int], after: dict[str, int]) -> Iterator[str]:
    for what, most in GROWTH.items():
        if after[what] - before[what] > most:
            yield f"the daemon grew from {before[what]} to {after[what]} {what}"


def orphans(stage: Stage) -> Iterator[str]:
    """All that is left once the panes and the machines are gone should be the daemon and its fork server."""
    daemon = psutil.Process(stage.client.daemon()["pid"])
    try:
        rig.until(lambda: set(stage.processes()) <= {daemon, *daemon.children()})
    except TimeoutError:
        yield from (f"orphan: {each.cmdline()}" for each in set(stage.processes()) - {daemon, *daemon.children()})


def tracebacks(stage: Stage) -> Iterator[str]:
    if (at := (log := stage.paths.log.read_text()).find("Traceback")) >= 0:
        yield f"the daemon logged:\n{log[at : at + 4000]}"
