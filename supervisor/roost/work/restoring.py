"""Changing a checkout's files from one tree to another. Its index and its commits stay as they are."""

import asyncio
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from roost.work.git import Git, fields, joined

STEP = "restore the files"
ABSENT, SUBMODULE = "000000", "160000"


class Change(NamedTuple):
    path: str
    old_mode: str
    mode: str
    blob: str


async def restore(git: Git, old: str, new: str, without: Collection[str] = ()) -> list[str]:
    """The files must be as in `old`. Returns those that it left alone, as no checkpoint has what they now hold."""
    root, changes = Path(git.folder), [each for each in await _changes(git, old, new) if each.path not in without]
    spared = [each.path for each in changes if SUBMODULE in (each.old_mode, each.mode)]
    changes = [each for each in changes if each.path not in spared]
    # The rules for ignoring go first: a file that the old rules only brought to light, such as `.env`, is not deleted.
    rules = [each for each in changes if os.path.basename(each.path) == ".gitignore"]
    for batch in (rules, [each for each in changes if each not in rules]):
        doomed = [each.path for each in batch if each.mode == ABSENT]
        hidden = await ignored(git, doomed) if rules and batch is not rules else set()
        await asyncio.to_thread(_delete, root, [path for path in doomed if path not in hidden])
        blocked = {each.path for each in batch if each.old_mode == ABSENT and _is_taken(root, each.path)}
        await _write(git, [each for each in batch if each.mode != ABSENT and each.path not in blocked])
        spared += [*hidden, *blocked]
    return sorted(spared)


async def _changes(git: Git, old: str, new: str) -> list[Change]:
    words = fields(await git.do(STEP, "diff-tree", "-r", "-z", old, new))
    entries = zip((word[1:].split() for word in words[::2]), words[1::2], strict=True)
    return [Change(path, old_mode, mode, blob) for (old_mode, mode, _, blob, _), path in entries]


async def ignored(git: Git, paths: list[str]) -> set[str]:
    asked = joined(f"./{path}" for path in paths)  # or a name that begins with a colon would be a pattern
    _, printed = await git.run(STEP, "check-ignore", "--no-index", "-z", "--stdin", given=asked, fine=(0, 1))
    return {path.removeprefix("./") for path in fields(printed)}


def _delete(root: Path, paths: list[str]) -> None:
    for path in paths:
        (root / path).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()


def _is_taken(root: Path, path: str) -> bool:
    """Whether something that git ignores is in the way, which writing the file would destroy."""
    folders = (root / folder for folder in Path(path).parents[:-1])
    return os.path.lexists(root / path) or any(folder.is_symlink() or folder.is_file() for folder in folders)


async def _write(git: Git, changes: list[Change]) -> None:
    if changes:
        with git.own_index() as passing:
            entries = joined(f"{each.mode} {each.blob}\t{each.path}" for each in changes)
            await passing.do(STEP, "update-index", "-z", "--index-info", given=entries)
            await passing.do(STEP, "checkout-index", "--force", "--all")
