"""Where a pane has got to, and what a shell is running. It is looked up when asked for, as no event tells of it."""

import asyncio
import os
from contextlib import suppress

import psutil

from roost import shapes
from roost.catalog import SHELL
from roost.panes.pane_state import PaneState
from roost.panes.sessions.programs import is_prompt
from roost.system import processes
from roost.text import excerpt

LONGEST = 200  # characters of a command line


async def of(pane: PaneState) -> shapes.Running:
    view, launch = pane.view(), pane.launch
    found = shapes.Running(pane=view["name"], folder=launch.cwd if launch else view["cwd"], programs=[])
    if view["vendor"] == SHELL and view["pid"]:
        foreground = pane.host.terminal.foreground if pane.host else None
        with suppress(psutil.Error, OSError):  # it has just ended
            found["folder"], found["programs"] = await asyncio.to_thread(
                _look, view["pid"], foreground, view["sandbox"]
            )
    return found


def _look(pid: int, foreground: int | None, wrapped: bool) -> tuple[str, list[str]]:
    """A job is a child with a process group of its own, be it in front, in the background or stopped."""
    shell = psutil.Process(pid)
    if wrapped:
        shell = next((each for each in processes.tree(pid) if is_prompt(each.cmdline())), shell)
    if not is_prompt(argv := shell.cmdline()):
        return shell.cwd(), [_line(argv)]
    jobs: dict[int, str] = {}
    for child in shell.children():
        with suppress(psutil.Error, OSError):
            group = os.getpgid(child.pid)
            if group != os.getpgid(shell.pid) and processes.is_alive(child):
                jobs.setdefault(group, _line(child.cmdline() or [child.name()]))
    return shell.cwd(), [jobs[group] for group in sorted(jobs, key=lambda group: group != foreground)]


def _line(argv: list[str]) -> str:
    return excerpt(" ".join([*map(os.path.basename, argv[:1]), *argv[1:]]), LONGEST)
