"""Sharing the reading of a large history among the processor's cores. Workers are forks, and inherit their work."""

from __future__ import annotations

import fcntl
import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, TypeVar

from roost.errors import Unavailable

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

SHARE = 32  # sessions that make another process worth its start
MOST_WORKERS = 8
HANDFUL = 8  # results that a worker sends at once
AHEAD = 1 << 20  # bytes of results by which a worker may be in front of the caller

Job = TypeVar("Job")
Result = TypeVar("Result")


def can_fork() -> bool:
    """A fork is not safe beside other threads, as in the daemon, or with macOS's system libraries."""
    return (os.cpu_count() or 1) > 1 and threading.active_count() == 1 and sys.platform == "linux"


def count_for(jobs: int) -> int:
    """How many workers to start, which may be none."""
    workers = min(os.cpu_count() or 1, jobs // SHARE, MOST_WORKERS)
    return workers if workers > 1 and can_fork() else 0


def in_order(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Generator[Result, None, None]:
    """Each job's result. The workers take turns, so the caller needs no thread, which would vie with it for the GIL."""
    if not workers:
        yield from map(work, jobs)
        return
    handfuls = [jobs[start : start + HANDFUL] for start in range(0, len(jobs), HANDFUL)]

    def serve(first: int, caller: Connection) -> None:
        if sys.platform == "linux":
            with suppress(OSError):  # the user's pipes have used up their memory
                fcntl.fcntl(caller, fcntl.F_SETPIPE_SZ, AHEAD)
        for handful in handfuls[first::workers]:
            caller.send([work(job) for job in handful])

    with ExitStack() as stack:
        pipes = [stack.enter_context(_worker(partial(serve, each), duplex=False)) for each in range(workers)]
        for _, pipe in zip(handfuls, cycle(pipes)):
            with _noticing_death():
                results: list[Result] = pipe.recv()
            yield from results


@contextmanager
def aside(work: Callable[[Job], Result], prepare: Callable[[], None]) -> Iterator[Callable[[Job], Result]]:
    """`work`, done by a single worker, which begins at once to `prepare`."""

    def serve(caller: Connection) -> None:
        prepare()
        while True:
            caller.send(work(caller.recv()))

    def ask(job: Job) -> Result:
        with _noticing_death():
            pipe.send(job)
            result: Result = pipe.recv()
        return result

    with _worker(serve, duplex=True) as pipe:
        yield ask


@contextmanager
def _worker(serve: Callable[[Connection], None], *, duplex: bool) -> Iterator[Connection]:
    """It has inherited the index's lock, so it must not outlive the command."""
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    def run() -> None:
        gc.freeze()  # a collection would write to each inherited page, and so copy it
        gc.set_threshold(100_000)  # records come and go by the million, and hold no cycles
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=end_with_parent, daemon=True).start()
        serve(theirs)

    ours, theirs = multiprocessing.Pipe(duplex)
    process = multiprocessing.get_context("fork").Process(target=run, daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


@contextmanager
def _noticing_death() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        fix = "Try again: what it had read is kept."
        raise Unavailable("A process that was reading the history has died.", fix) from None
