"""Other processes, through psutil, which hides how Linux and macOS differ."""

import asyncio
import signal
from collections.abc import Iterable
from contextlib import suppress

import psutil

TAG = "ROOST_LAUNCH"  # its value is a launch's secret: the token that is listed, a `+`, and a part that is not


def token_in(secret: str) -> str:
    return secret.partition("+")[0]


def tree(pid: int | None) -> list[psutil.Process]:
    """A process and all below it, each after its parent."""
    with suppress(psutil.Error):
        if pid:
            root = psutil.Process(pid)
            return [root, *root.children(recursive=True)]
    return []


def hosted_tree(pid: int | None) -> tuple[list[psutil.Process], list[psutil.Process]]:
    """The host of a pane's program, and that program's tree. Both are empty if the pid is by now another's."""
    with suppress(psutil.Error):
        if (family := tree(pid)) and (host := family[0].parent()) and "roost.host" in host.cmdline():
            return [host], family
    return [], []


def tagged(tag: str) -> list[psutil.Process]:
    """Every process that a launch gave rise to, even one that has left its tree."""
    return [process for process in psutil.process_iter() if environment(process).get(TAG) == tag]


def environment(process: psutil.Process) -> dict[str, str]:
    try:
        return process.environ()
    except (psutil.Error, OSError):
        return {}


def open_files(process: psutil.Process) -> list[str]:
    try:
        return [file.path for file in process.open_files()]
    except (psutil.Error, OSError):
        return []


def is_alive(process: psutil.Process) -> bool:
    """On Linux a killed process is a zombie while its other threads still hold its sockets."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False


async def end(processes: Iterable[psutil.Process], grace: float) -> None:
    """Ask, then kill, and return once they are gone. An interactive shell ignores TERM, but not a hang-up."""
    left = set(processes)
    for signals in ((signal.SIGTERM, signal.SIGHUP, signal.SIGCONT), (signal.SIGKILL,)):
        for process in left:
            with suppress(psutil.Error):
                for number in signals:
                    process.send_signal(number)
        with suppress(TimeoutError):
            async with asyncio.timeout(grace):
                while left := set(filter(is_alive, left)):
                    await asyncio.sleep(0.01)
