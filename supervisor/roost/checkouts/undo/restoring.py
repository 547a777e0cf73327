"""Changing a checkout's files from one tree to another, byte for byte. Its index and its commits stay as they are."""

import asyncio
import os
import stat
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from roost.checkouts import own_bytes, submodules
from roost.checkouts.diffs import ABSENT, Change
from roost.checkouts.git import Git
from roost.checkouts.own_bytes import IndexEntry
from roost.checkouts.replacing import is_taken, remove

STEP = "restore the files"


async def restore(git: Git, changes: Sequence[Change], private: Collection[str] = ()) -> list[str]:
    """Returns the files that it left alone: submodules, what git ignores, and what has such a file in its way."""
    root = Path(git.folder)
    spared = {each.path for each in changes if submodules.MODE in (each.old_mode, each.mode)}
    # The rules for ignoring go first: a file that the turn only brought to light, such as `.env`, is not deleted.
    rules = [each for each in changes if os.path.basename(each.path) == ".gitignore"]
    for batch in (rules, [each for each in changes if os.path.basename(each.path) != ".gitignore"]):
        doomed = [each.path for each in batch if each.mode == ABSENT and each.path not in spared]
        spared |= set() if batch is rules else await ignored(git, doomed)
        await asyncio.to_thread(_delete, root, [path for path in doomed if path not in spared])
        spared |= {each.path for each in batch if each.old_mode == ABSENT and is_taken(root, each.path)}
        await _write(git, [each for each in batch if each.mode != ABSENT and each.path not in spared])
    for path in ({each.path for each in changes if each.mode != ABSENT} - spared).intersection(private):
        if (mode := _mode(root / path)) is not None:
            (root / path).chmod(mode & stat.S_IRWXU)
    return sorted(spared)


async def ignored(git: Git, paths: Sequence[str]) -> set[str]:
    """A checkpoint lacks an ignored file until git tracks it, so an undo cannot tell whose it is."""
    return await git.ignored([path for path in paths if os.path.lexists(os.path.join(git.folder, path))])


def _delete(root: Path, paths: Sequence[str]) -> None:
    for path in paths:
        remove(root, path)


async def _write(git: Git, changes: Sequence[Change]) -> None:
    if not changes:
        return
    root = Path(git.folder)
    modes = {each.path: _mode(root / each.path) for each in changes if each.mode == each.old_mode}
    async with own_bytes.unconverting(git) as plain:
        await own_bytes.enter(plain, {each.path: IndexEntry(each.mode, each.blob) for each in changes})
        await plain.do(STEP, "checkout-index", "--force", "--all")
    for path, mode in modes.items():  # git knows only whether a file can be run, and a key must stay private
        if mode is not None:
            (root / path).chmod(mode)


def _mode(file: Path) -> int | None:
    with suppress(OSError):
        if stat.S_ISREG(mode := file.lstat().st_mode):
            return stat.S_IMODE(mode)
    return None
