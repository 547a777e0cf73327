"""Reading what the index keeps of each session. A large history is shared among the processor's cores."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from roost import marker, prices
from roost.records.scanned import Extracted, PricedCall, storable
from roost.stores.reader import COUNTS, Reader, StoreProblem
from roost.text import cut
from roost.vendor import Opened, Prompted, Usage

LONGEST_PROMPT = 500  # characters of a first prompt that are kept
MOST_TOKENS = 1 << 40  # in one call; more is a damaged record
SHARE = 32  # sessions that make another process worth its start
MOST_WORKERS = 8

_reader: Reader  # a worker's


def extract_all(reader: Reader, jobs: Sequence[Extracted], *, shared: bool) -> Iterator[Extracted | str]:
    """Each job read on from its cursor, or why it could not be, in order. A `shared` reader outlives a fork."""
    workers = min(os.cpu_count() or 1, len(jobs) // SHARE, MOST_WORKERS)
    # A fork is not safe beside other threads, as in the daemon, or with macOS's system libraries.
    if workers < 2 or not shared or threading.active_count() > 1 or sys.platform != "linux":
        yield from (_extract(reader, job) for job in jobs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _begin_work, (reader,))
    try:
        yield from pool.map(_work, jobs, chunksize=4)
    finally:
        pool.shutdown(cancel_futures=True)


def _begin_work(reader: Reader) -> None:
    """A worker has inherited the index's lock, so it must not outlive the command."""
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    global _reader
    _reader = reader
    gc.set_threshold(100_000)  # records come and go by the million, and hold no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _work(job: Extracted) -> Extracted | str:
    return _extract(_reader, job)


def _extract(reader: Reader, job: Extracted) -> Extracted | str:
    session, new = job.session, replace(job, cwd=job.session.cwd, calls=[])
    at, recognised = session.updated_at, bool(job.cursor)
    calls: dict[str | None, tuple[Usage, float]] = {}
    try:
        for batch in reader.batches(session.id, job.cursor):
            new.cursor, new.skipped = batch.cursor, new.skipped + len(batch.skipped)
            recognised |= bool(batch.events)
            for event in batch.events:
                if isinstance(event, Usage) and (event.input or event.output):
                    calls[event.key] = event, event.at or at
                elif isinstance(event, Prompted):
                    new.prompt, at = new.prompt or cut(marker.hidden(event.text), LONGEST_PROMPT), event.at or at
                elif isinstance(event, Opened):
                    new.cwd, new.parent = new.cwd or event.cwd, new.parent or event.parent
                    new.twin = new.twin or (event.session if event.session != session.id else None)
                    new.in_parent |= event.in_parent
        if not (calls or new.prompt) and (path := reader.puzzle(session.id, recognised=recognised)):
            new.puzzle = str(path)
    except StoreProblem as problem:
        return problem.message
    for usage, at in calls.values():
        if not _is_sound(usage):
            new.skipped += 1
            continue
        counts = (usage.input, usage.cached, usage.cache_write, usage.output, usage.reasoning)
        key, model = storable(usage.key), storable(usage.model)
        new.calls.append(PricedCall(key, at, model, *counts, prices.cost(usage), storable(usage.fingerprint)))
    return new


def _is_sound(usage: Usage) -> bool:
    """A plugin passes on whatever a record holds."""
    counts = [getattr(usage, name) for name in COUNTS]
    return None not in counts and max(*counts, usage.cost or 0, usage.at or 0) < MOST_TOKENS
