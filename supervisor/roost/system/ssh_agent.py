"""Keeping panes in reach of an SSH agent, whose socket goes when the login that forwarded it ends.

A pane is given a link to its caller's socket. A later login points the links that are dead at its own.
"""

import os
import socket
from binascii import crc32
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from roost.system.paths import Paths

VARIABLE = "SSH_AUTH_SOCK"
LONGEST = 103  # bytes in a socket's path, on macOS


def linked(paths: Paths, env: Mapping[str, str]) -> dict[str, str]:
    """The variable for a new pane; nothing, if it must keep the caller's."""
    revive(paths, env)
    given = env.get(VARIABLE, "")
    link = paths.state / "ssh" / f"{crc32(os.fsencode(given)):08x}"
    if not os.path.isabs(given) or Path(given).parent == link.parent or len(os.fsencode(link)) > LONGEST:
        return {}
    try:
        link.parent.mkdir(exist_ok=True)
        if _answers(given) or not link.is_symlink():
            _point(link, given)
    except OSError:
        return {}
    return {VARIABLE: str(link)}


def revive(paths: Paths, env: Mapping[str, str]) -> None:
    """A link whose own agent still answers is left alone."""
    given, folder = env.get(VARIABLE, ""), paths.state / "ssh"
    if os.path.isabs(given) and _answers(given):
        for link in folder.glob("????????"):
            if not _answers(str(link)):
                with suppress(OSError):
                    _point(link, os.path.realpath(given) if Path(given).parent == folder else given)


def _answers(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return True


def _point(link: Path, target: str) -> None:
    draft = link.with_suffix(f".{os.urandom(4).hex()}")
    draft.symlink_to(target)
    draft.replace(link)
