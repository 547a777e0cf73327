"""Sharing the reading of a large history among the processor's cores. Workers are forks, and inherit their work."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from roost.errors import Unavailable

SHARE = 32  # sessions that make another process worth its start
MOST_WORKERS = 8
HANDFUL = 8  # jobs that a worker is given at once

Job = TypeVar("Job")
Result = TypeVar("Result")

_work: Callable[[int], list[Any]]  # a worker's


def can_fork() -> bool:
    """A fork is not safe beside other threads, as in the daemon, or with macOS's system libraries."""
    return (os.cpu_count() or 1) > 1 and threading.active_count() == 1 and sys.platform == "linux"


def count_for(jobs: int) -> int:
    """How many workers to start, which may be none."""
    workers = min(os.cpu_count() or 1, jobs // SHARE, MOST_WORKERS)
    return workers if workers > 1 and can_fork() else 0


def in_order(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int, *, ahead: int
) -> Generator[Result, None, None]:
    """Each job's result. The workers get no more than `ahead` jobs in front of the caller."""
    if not workers:
        yield from map(work, jobs)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    def handful(start: int) -> list[Result]:
        return [work(job) for job in jobs[start : start + HANDFUL]]

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _take_on, (handful,))
    given: deque[Future[list[Result]]] = deque()
    try:
        for start in range(0, len(jobs), HANDFUL):
            given.append(pool.submit(_do, start))
            if len(given) * HANDFUL > ahead:
                yield from given.popleft().result()
        while given:
            yield from given.popleft().result()
    except BrokenExecutor:
        raise _killed() from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def aside(work: Callable[[Job], Result], prepare: Callable[[], None]) -> Iterator[Callable[[Job], Result]]:
    """`work`, done by a single worker, which begins at once to `prepare`."""
    import multiprocessing

    def serve() -> None:
        _begin()
        prepare()
        while True:
            theirs.send(work(theirs.recv()))

    def ask(job: Job) -> Result:
        try:
            ours.send(job)
            result: Result = ours.recv()
        except (EOFError, OSError):
            raise _killed() from None
        return result

    ours, theirs = multiprocessing.Pipe()
    worker = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    with ours:
        with theirs:
            worker.start()
        try:
            yield ask
        finally:
            worker.kill()
            worker.join()


def _killed() -> Unavailable:
    return Unavailable("A process that was reading the history has died.", "Try again: what it had read is kept.")


def _take_on(work: Callable[[int], list[Any]]) -> None:
    global _work
    _work = work
    _begin()


def _do(start: int) -> list[Any]:
    return _work(start)


def _begin() -> None:
    """A worker has inherited the index's lock, so it must not outlive the command."""
    import multiprocessing

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    gc.freeze()  # a collection would write to each inherited page, and so copy it
    gc.set_threshold(100_000)  # records come and go by the million, and hold no cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
