"""What the benchmarks of the daemon share."""

import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

import psutil

from roost import shapes
from roost.catalog import registry
from roost.verify.install import install
from roost.verify.network_seal import seal
from roost.verify.stage import Stage

PATIENCE = 120


def fetch_and_seal(*vendors: str) -> dict[str, Path]:
    executables = {name: install(registry.vendor(name)) for name in vendors}
    if not seal():
        sys.exit("The real CLIs need a network namespace of their own, which this system does not allow.")
    return executables


def start(stage: Stage, vendor: str, name: str, *, restart: bool = False) -> None:
    rehearsal = registry.vendor(vendor).rehearsal
    args = [stage.fill(arg) for arg in rehearsal.args] if rehearsal else []
    stage.client.create(vendor, name=name, cwd=str(stage.project), args=args, restart=restart)
    stage.client.wait(name, "idle", timeout=PATIENCE)


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.005)


def roost_processes(stage: Stage) -> list[psutil.Process]:
    """The daemon, the fork server and the hosts."""
    found = []
    for process in stage.processes():
        try:
            if {"roost.daemon", "roost.host"} & set(process.cmdline()):
                found.append(process)
        except psutil.NoSuchProcess:
            continue
    return found


def cpu_share(processes: Sequence[psutil.Process], during: Callable[[], object]) -> float:
    """Of one core, in per cent. The scheduler's nanoseconds are used, as ticks are too coarse for idle processes."""

    def used() -> float:
        threads = (path for process in processes for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    before, began = used(), time.monotonic()
    during()
    return 100 * (used() - before) / (time.monotonic() - began)


class Listener:
    """A client of the event stream that notes when each event reaches it."""

    def __init__(self, stage: Stage) -> None:
        self.heard: list[tuple[float, shapes.Event]] = []
        self._closing = False
        self._stage = stage
        self._thread = threading.Thread(target=self._listen, args=(stage.client.follow(),), daemon=True)
        self._thread.start()

    def _listen(self, events: Iterable[shapes.Event]) -> None:
        for event in events:
            self.heard.append((time.time(), event))
            if self._closing:
                return

    def when(self, fits: Callable[[shapes.Event], object]) -> float:
        """Wait for an event, and forget all up to it."""
        until(lambda: any(fits(event) for _, event in self.heard))
        index = next(index for index, (_, event) in enumerate(self.heard) if fits(event))
        at = self.heard[index][0]
        del self.heard[: index + 1]
        return at

    def close(self) -> None:
        self._closing = True
        self._stage.client.save_layout(self._stage.client.layout())  # an event, to wake it
        self._thread.join()


def last_byte(stage: Stage, word: str) -> float:
    """When the model finished its main answer to the prompt that holds `word`."""
    until(lambda: any(word in call.prompt and call.offered for call in stage.model.calls))
    return max((call for call in stage.model.calls if word in call.prompt), key=lambda call: len(call.offered)).at


def fill_goose_store(stage: Stage, messages: int) -> None:
    """Older sessions of 50 messages, with a ledger row for every other one."""
    numbers = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?)"
    with closing(sqlite3.connect(stage.home / ".local/share/goose/sessions/sessions.db")) as store, store:
        run = store.execute("SELECT count(*) FROM messages").fetchone()[0]
        store.execute(
            f"""{numbers} INSERT INTO sessions (id, working_dir, created_at, updated_at)
                SELECT 'old{run}_' || i, '/old', '2025-01-01', '2025-01-01' FROM n""",
            (messages // 50,),
        )
        store.execute(
            f"""{numbers} INSERT INTO messages (message_id, session_id, role, content_json, created_timestamp)
                SELECT 'm{run}_' || i, 'old{run}_' || (i / 50), iif(i % 2, 'assistant', 'user'),
                       json_array(json_object('type', 'text', 'text', hex(randomblob(150)))), 1735689600 FROM n""",
            (messages,),
        )
        store.execute(
            f"""{numbers} INSERT INTO usage_ledger (session_id, created_timestamp, input_tokens, output_tokens)
                SELECT 'old{run}_' || (i / 25), 1735689600, 1000, 50 FROM n""",
            (messages // 2,),
        )


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))
