"""Moving a checkout from one commit to another by naming the few files that differ.

`git merge` and `git checkout` look at every file first, which in a large repository costs more than `git status`. They
still do all that is not plain: many files, submodules, sparse checkouts, and files that are not just as committed.
"""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from roost.checkouts import own_bytes
from roost.checkouts.diffs import ABSENT, Change
from roost.checkouts.git import Git, literal
from roost.checkouts.location import Location
from roost.checkouts.replacing import is_taken

MOST = 200  # paths on one command line; git also tries each of them on every file
PLAIN = (ABSENT, "100644", "100755")


async def is_possible(location: Location, changes: Sequence[Change]) -> bool:
    if not 0 < len(changes) <= MOST or (location.git_dir / "info/sparse-checkout").exists():
        return False
    return await asyncio.to_thread(all, (_is_plain(location.root, each) for each in changes))


async def move(git: Git, step: str, changes: Sequence[Change], commit: str) -> None:
    """Its files and its index. HEAD is left for the caller to move."""
    paths = literal(each.path for each in changes)
    await git.do(step, "restore", "--quiet", "--staged", "--worktree", f"--source={commit}", "--", *paths)


def _is_plain(root: Path, change: Change) -> bool:
    if change.old_mode not in PLAIN or change.mode not in PLAIN:
        return False
    if change.old_mode == ABSENT:
        return not is_taken(root, change.path)
    file = root / change.path
    if not (file.is_file() and file.resolve() == file and os.access(file, os.R_OK)):
        return False
    return os.access(file, os.X_OK) == (change.old_mode == "100755") and own_bytes.is_blob(file, change.old_blob)
