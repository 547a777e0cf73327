"""The HTTP API with 50 panes, over the TCP listener: `python -m benchmarks.api`.

The panes run `cat`. An event's delay runs from its `at`, stamped before its commit, to a reader's having parsed it.
"""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

import psutil

from benchmarks.rig import header, row
from roost.client import Client
from roost.records.database import Database
from roost.verify.stage import Stage

PANES = READERS = 50
EVENTS = 200
REPLAYED = 100_000


def spread(seconds: list[float]) -> str:
    return f"{median(seconds) * 1000:.1f} ms median, {quantiles(seconds, n=100)[98] * 1000:.1f} ms p99"


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


async def delays(stage: Stage, port: int, token: str) -> list[float]:
    """One more reader asks for the whole log, and reads none of it."""

    async def connect(after: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        request = f"GET /v1/events/stream?after_seq={after} HTTP/1.0\r\nHost: localhost\r\n"
        writer.write(f"{request}Authorization: Bearer {token}\r\n\r\n".encode())
        await reader.readuntil(b"\r\n\r\n")
        return reader, writer

    async def hear(reader: asyncio.StreamReader) -> float:
        while not (line := await reader.readline()).startswith(b"data:"):
            assert line, "the stream ended"
        at = float(json.loads(line[5:])["at"])
        return time.time() - at

    latest = max(event["seq"] for event in stage.client.events())
    stalled, *streams = [await connect(after) for after in (0, *[latest] * READERS)]
    found = []
    for number in range(EVENTS):
        cause = asyncio.to_thread(stage.client.set_budget, f"pane{number % PANES}", {"tokens": number + 1})
        found += (await asyncio.gather(cause, asyncio.gather(*(hear(reader) for reader, _ in streams))))[1]
    for _, writer in (stalled, *streams):
        writer.close()
    return found


def replay(stage: Stage, client: Client) -> str:
    with closing(Database(stage.paths.database)) as db, db.transaction():
        for turn in range(REPLAYED):
            db.emit("turn.ended", 1, turn=turn, outcome="completed", excerpt="word " * 40)
    daemon, began = psutil.Process(client.daemon()["pid"]), time.perf_counter()
    sizes = [daemon.memory_info().rss]
    for count, _ in zip(range(1, REPLAYED + 1), client.follow(0), strict=False):
        if count % 1000 == 0:
            sizes.append(daemon.memory_info().rss)
    before, early, peak = (size / 1e6 for size in (sizes[0], max(sizes[:11]), max(sizes)))
    took = time.perf_counter() - began
    return f"{before:.0f} MB before, {early:.0f} MB by 10,000, {peak:.0f} MB at most; {took:.1f} s"


def main() -> None:
    header("Measure", "Result", "Target")
    with Stage() as stage:
        for number in range(PANES):
            stage.client.create("shell", name=f"pane{number}", args=["cat"], cwd=str(stage.project))
        listener = stage.client.serve()
        token, port = Path(listener["token_file"]).read_text(), urlsplit(listener["url"]).port or 0
        client = Client(url=listener["url"], token=token)
        row(f"Listing {PANES} panes, with a new connection", spread([timed(client.panes) for _ in range(500)]), "10 ms")
        row(f"The daemon's memory as it replays {REPLAYED:,} events", replay(stage, client), "flat")
        heard = asyncio.run(delays(stage, port, token))
        row(f"An event reaching each of {READERS} readers, beside a stalled one", spread(heard), "50 ms p99")


if __name__ == "__main__":
    main()
