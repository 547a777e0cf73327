"""What the user has let into a project's sandboxes: the `[sandbox]` tables, and hosts that were approved for good."""

import hashlib
import os
from pathlib import Path

from roost.config import Host, Sandbox
from roost.system.paths import Paths


def folder_of(paths: Paths, kind: str, project: str) -> Path:
    """Where roost keeps one kind of thing for a project's sandboxes."""
    name = f"{os.path.basename(project)[:40]}-{hashlib.sha256(os.fsencode(project)).hexdigest()[:12]}"
    return paths.state / "sandbox" / kind / name


def joined(*tables: Sandbox) -> Sandbox:
    return Sandbox._make(sum(lists, ()) for lists in zip(Sandbox(), *tables, strict=True))


def remembered(paths: Paths, project: str) -> Sandbox:
    try:
        return Sandbox(hosts=tuple(map(Host, folder_of(paths, "hosts", project).read_text().split())))
    except FileNotFoundError:
        return Sandbox()


def remember(paths: Paths, project: str, host: str) -> None:
    (file := folder_of(paths, "hosts", project)).parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as listed:
        listed.write(f"{host}\n")


def forget_host(paths: Paths, project: str, host: str) -> None:
    kept = (each for each in remembered(paths, project).hosts if each != host)
    folder_of(paths, "hosts", project).write_text("".join(f"{each}\n" for each in kept))


def forget(paths: Paths, project: str) -> None:
    folder_of(paths, "hosts", project).unlink(missing_ok=True)
