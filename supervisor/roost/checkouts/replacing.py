"""Changing a checkout's files so that it can be taken back, even on a full disk or by the next daemon.

Each file that is about to be replaced first gets a second name, in git's folder. git and roost replace a file by
unlinking it, so that name keeps its bytes at no cost, and a rename puts them back.
"""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from roost.checkouts import own_bytes, submodules, trash
from roost.checkouts.diffs import ABSENT, Change
from roost.checkouts.git import Git
from roost.checkouts.location import Location
from roost.errors import RoostError
from roost.system.paths import Paths

HOLDING = "roost-replaced"
LARGEST_COMPARED = 100 << 20  # bytes


class Replacement:
    def __init__(self, git: Git, location: Location, label: str) -> None:
        self.git, self.root, self.label = git, location.root, label
        self.folder = location.git_dir / HOLDING / label
        self.journal, self.held = self.folder / "changes.json", self.folder / "files"

    @property
    def is_begun(self) -> bool:
        return self.journal.exists()

    @asynccontextmanager
    async def guarding(self, changes: Sequence[Change]) -> AsyncIterator[None]:
        """If the block fails, the files are as they were. Otherwise `finish` must follow."""
        await self.take_back()
        try:
            files = [each for each in changes if submodules.MODE not in (each.old_mode, each.mode)]
            files.sort(key=lambda each: each.old_mode == ABSENT)  # a file is held, and put back, by its old name
            await asyncio.to_thread(self._hold, files)
            yield
        except Exception:
            await self.take_back()
            raise

    async def take_back(self) -> None:
        """Undo what was written, whole or in part. A file that someone else has written since stays."""
        changes = [each for each in self._changes() if not self._untouched(each.path)]
        for change in changes:
            if change.mode != ABSENT and await self._begins(self.root / change.path, change.blob, change.path):
                remove(self.root, change.path)
        for change in changes:
            if os.path.lexists(self.held / change.path) and not is_taken(self.root, change.path):
                (self.root / change.path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(self.held / change.path, self.root / change.path)
        self._drop()

    async def finish(self, paths: Paths, *, keep_all: bool = False) -> Path | None:
        """Returns where the replaced files are: all of them, or those that a commit does not have byte for byte."""
        for change in self._changes():
            if os.path.lexists(file := self.held / change.path) and (
                self._untouched(change.path) or (not keep_all and await self._is_committed(file, change))
            ):
                remove(self.held, change.path)
        self.journal.unlink(missing_ok=True)
        kept = self.held if any(self.held.glob("*")) else None
        with suppress(OSError):  # the trash may be on a disk that is full
            kept = kept and await asyncio.to_thread(trash.put, paths, self.held, f"{self.root.name}-{self.label}")
            self._drop()
        return kept

    def _hold(self, changes: Sequence[Change]) -> None:
        self.held.mkdir(parents=True)
        for change in changes:
            # Where a disk ignores case, the two sides of a rename may be one file.
            if _is_file(self.root, change.path) and not os.path.lexists(self.held / change.path):
                source, held = self.root / change.path, self.held / change.path
                held.parent.mkdir(parents=True, exist_ok=True)
                try:
                    os.link(source, held, follow_symlinks=False)
                except OSError:  # a worktree may be on another disk than its repository
                    shutil.copy2(source, held, follow_symlinks=False)
        (draft := self.journal.with_suffix(".new")).write_text(json.dumps(changes))
        draft.replace(self.journal)

    def _changes(self) -> list[Change]:
        return [Change(*each) for each in json.loads(self.journal.read_text())] if self.is_begun else []

    def _drop(self) -> None:
        self.journal.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            self.folder.parent.rmdir()

    def _untouched(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.lstat(self.held / path), os.lstat(self.root / path))
        return False

    async def _begins(self, file: Path, blob: str, path: str) -> bool:
        """Whether a file has the blob or the start of it, as it is or as git checks it out."""
        if not _is_file(self.root, path):
            return False
        if await asyncio.to_thread(own_bytes.is_blob, file, blob):
            return True
        if file.is_symlink() or file.stat().st_size > LARGEST_COMPARED:
            return False
        written = await asyncio.to_thread(file.read_bytes)
        for form in (["blob"], ["--filters", f"--path={path}"]):
            if (await self._printed([*form, blob], len(written))).startswith(written):
                return True
        return False

    async def _is_committed(self, file: Path, change: Change) -> bool:
        if change.old_mode == ABSENT:
            return False
        if await asyncio.to_thread(own_bytes.is_blob, file, change.old_blob):
            return True
        if file.is_symlink() or (size := file.stat().st_size) > LARGEST_COMPARED:
            return False
        checked_out = await self._printed(["--filters", f"--path={change.path}", change.old_blob], size + 1)
        return checked_out == await asyncio.to_thread(file.read_bytes)

    async def _printed(self, what: list[str], first: int) -> bytes:
        with suppress(RoostError):
            return (await self.git.run("read a file", ["cat-file", *what], first=first)).output
        return b""


def remove(root: Path, path: str) -> None:
    """Delete a file, and the folders that this empties."""
    if _is_file(root, path):
        (root / path).unlink()
        with suppress(OSError):
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()


def is_taken(root: Path, path: str) -> bool:
    """Whether something is in the way, which writing the file would destroy."""
    return os.path.lexists(root / path) or _leads_aside(root, path)


def _is_file(root: Path, path: str) -> bool:
    return ((root / path).is_symlink() or (root / path).is_file()) and not _leads_aside(root, path)


def _leads_aside(root: Path, path: str) -> bool:
    return any((root / folder).is_symlink() or (root / folder).is_file() for folder in Path(path).parents[:-1])
