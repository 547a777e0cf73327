"""Which session a process itself shows that it has, by the `clues` of its vendor."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from roost.panes.sessions.programs import unshared
from roost.sandbox import untrusted
from roost.stores.files import scan, session_in
from roost.system import processes
from roost.vendor import OpenFile, PidFile, Shown
from roost.vendor.spec import Clue


def sessions_of(pid: int | None, clues: Sequence[Clue], store: Path, started_at: float) -> list[str]:
    """The newest first. The CLI may be below a launcher; but what is below the CLI is a nested one, and has no say."""
    for process in unshared(processes.tree(pid)) if any(not isinstance(clue, Shown) for clue in clues) else []:
        found: list[tuple[float, str]] = []
        for clue in clues:
            match clue:
                case OpenFile():
                    found += _held_open(clue, processes.open_files(process))
                case PidFile():
                    found += _pid_files(clue, *_as_seen_by(process.pid, store))
        # A file older than the launch was left by another process that had the same pid.
        if sessions := [session for at, session in sorted(found, reverse=True) if at > started_at - 1]:
            return sessions
    return []


def _as_seen_by(pid: int, store: Path) -> tuple[Path, int]:
    """In a sandbox on Linux, a process has another pid, and may have another folder in the store's place."""
    with suppress(OSError):
        if inner := re.search(rb"(?m)^NSpid:\s+\d+\s+(\d+)", Path(f"/proc/{pid}/status").read_bytes()):
            return Path(f"/proc/{pid}/root{os.path.realpath(store)}"), int(inner[1])
    return store, pid


def _held_open(clue: OpenFile, paths: Iterable[str]) -> Iterator[tuple[float, str]]:
    for path in paths:
        if named := re.search(clue.pattern, path):
            with suppress(OSError):
                yield os.stat(path).st_mtime, named[1]


def _pid_files(clue: PidFile, store: Path, pid: int) -> Iterator[tuple[float, str]]:
    template = clue.path.replace("{pid}", str(pid))
    for name, stat in scan(store, template.replace("{session}", "*")):
        with suppress(OSError, ValueError, LookupError, TypeError):  # caught in the middle of a write
            content = json.loads(untrusted.read(str(store), name)) if clue.read else None
            if session := clue.read(content, {pid}) if clue.read else session_in(template, name):
                yield stat.st_mtime, session
