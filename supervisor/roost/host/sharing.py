"""What the fork server does once, so that its hosts share the memory.

A host pays for a copy of each page that it writes to, and Python writes to every object that it uses. So even a
function that runs once costs each host tens of kilobytes.
"""

import gc
import re
from contextlib import suppress
from functools import cache, lru_cache

import pexpect

from roost.host.judge import prepared
from roost.terminal.emulator import Emulator
from roost.terminal.engines import engine

SETTLED = 10  # calls, after which Python has specialised a function's code


@lru_cache(16)
def blank_terminal(engine_name: str | None, cols: int, rows: int, scrollback: int) -> Emulator:
    """The server leaves it blank, and each host draws on its own copy."""
    return Emulator(engine(engine_name)(cols, rows, scrollback))


@cache
def rehearse_drawing(engine_name: str | None, forms: str) -> None:
    """For what drawing and judging a screen import and compile."""
    emulator = Emulator(engine(engine_name)(80, 24, 0))
    emulator.feed(b"\x1b[1mroost")
    emulator.screen.changed_rows()
    with suppress(re.error):
        prepared(forms).holding(emulator.sight())
    gc.freeze()


@cache
def rehearse_starting() -> None:
    """For what pexpect finds out at its first start, and what Python then rewrites of its code."""
    for _ in range(SETTLED):
        with pexpect.spawn("/bin/sh", ["-c", ":"]) as child:
            child.wait()
            child.ptyproc.delayafterclose = 0
