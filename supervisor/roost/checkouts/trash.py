"""Where files go that no commit has: those of a removed worktree, and those that an undo or a landing replaced."""

import errno
import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from roost.system.paths import Paths

KEPT_FOR = 30 * 86400  # seconds
LARGEST = 5 << 30  # bytes; past that, what can be rebuilt goes, and then the oldest
SAFE_FOR = 86400  # seconds for which only what can be rebuilt goes, however large the trash is
REBUILT = {"node_modules", "__pycache__", ".next", ".nuxt", ".turbo", ".gradle", ".tox", ".terraform"}  # folders
SIGNS_OF_REBUILT = {"CACHEDIR.TAG", "pyvenv.cfg"}  # files in such a folder


def worktrees_home(paths: Paths) -> Path:
    """It may be a link to another disk, and a checkout is known by its real path."""
    return _named_home(paths).resolve()


def _named_home(paths: Paths) -> Path:
    """Many Makefiles and scripts break on a space in their path, and macOS has one in `Application Support`."""
    homes = (paths.state.resolve() / "worktrees", Path.home().resolve() / ".local/state/roost/worktrees")
    return next((home for home in homes if not re.search(r"\s", str(home))), homes[0])


def home(paths: Paths) -> Path:
    """Beside the worktrees, so that one gets there by a rename."""
    return _named_home(paths).with_name("trash")


def plain(name: str) -> str:
    """As the name of one folder."""
    return re.sub(r"[^\w.+-]+", "-", name)[:60]


def put(paths: Paths, folder: Path, name: str) -> Path:
    """Move a folder here, and return where it now is."""
    home(paths).mkdir(parents=True, exist_ok=True, mode=0o700)
    entry = Path(tempfile.mkdtemp(prefix=f"{time.strftime('%Y%m%d-%H%M%S')}-{plain(name)}-", dir=home(paths)))
    entry.rmdir()
    try:
        folder.rename(entry)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_across_disks(folder, entry)
    os.utime(entry)
    return entry


def joined(paths: Paths, entries: Mapping[str, Path]) -> Path | None:
    """One entry for those of several repositories, with a folder of its name for each."""
    if len(entries) <= 1:
        return next(iter(entries.values()), None)
    try:
        whole = Path(tempfile.mkdtemp(prefix=next(iter(entries.values())).name, dir=home(paths)))
        for name, entry in entries.items():
            entry.rename(whole / name)
    except OSError:  # the disk is full, and they stay apart
        return home(paths)
    return whole


def _move_across_disks(folder: Path, entry: Path) -> None:
    """Nothing is deleted until all is copied. A socket or a pipe has no bytes to keep."""

    def copy(source: str, target: str) -> None:
        if os.path.isfile(source):
            shutil.copy2(source, target)

    try:
        shutil.copytree(folder, entry, symlinks=True, copy_function=copy)
    except OSError:
        delete(entry)
        raise
    delete(folder)


def tidy(paths: Paths, now: float) -> None:
    entries = sorted((entry.lstat().st_mtime, entry) for entry in home(paths).glob("*"))
    for at, entry in entries:
        if at < now - KEPT_FOR:
            delete(entry)
    excess = sum(_size(entry) for _, entry in entries) - LARGEST
    for at, entry in entries:
        if excess > 0 and entry.exists():
            for folder in list(_rebuilt(entry)):
                excess -= _size(folder)
                delete(folder)
            os.utime(entry, (at, at))
    for at, entry in entries:
        if excess > 0 and at < now - SAFE_FOR:
            excess -= _size(entry)
            delete(entry)


def delete(folder: Path) -> None:
    """Some tools, such as Go, make their folders read-only."""
    for parent, names, _ in os.walk(folder):
        for name in names:
            with suppress(OSError):
                if stat.S_ISDIR(os.lstat(inner := os.path.join(parent, name)).st_mode):
                    os.chmod(inner, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _rebuilt(entry: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(entry):
        if parent != str(entry) and (os.path.basename(parent) in REBUILT or SIGNS_OF_REBUILT.intersection(files)):
            folders.clear()
            yield Path(parent)


def _size(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return total
