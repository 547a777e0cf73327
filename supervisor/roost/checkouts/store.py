"""roost's own git objects for a repository, which hold its checkpoints and revisions.

They borrow from the repository's objects, so only what differs from its commits takes room.
"""

import asyncio
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from roost.checkouts.git import Git
from roost.checkouts.location import Location
from roost.sandbox.launcher import Environment
from roost.system.paths import Paths

STEP = "pack the checkpoints"
GRACE = 600  # seconds for which an object is safe, as what uses it may not yet be on record


def stores(paths: Paths) -> Path:
    return paths.state / "checkpoints"


def store_of(location: Location, paths: Paths) -> Path:
    return stores(paths) / hashlib.sha256(os.fsencode(location.common)).hexdigest()[:16]


def borrowing(location: Location, paths: Paths, environment: Environment) -> Git:
    """A git that reads both the repository's objects and roost's, writes only roost's, and runs no hook."""
    store = store_of(location, paths)
    if not (pointer := store / "info/alternates").exists():
        for folder in ("pack", "info"):
            (store / folder).mkdir(parents=True, exist_ok=True)
        (draft := pointer.with_suffix(".new")).write_bytes(os.fsencode(location.common / "objects") + b"\n")
        draft.replace(pointer)
    git = Git(str(location.root), environment).setting(GIT_OBJECT_DIRECTORY=str(store))
    return git.without_hooks().configured("core.safecrlf=false", "core.quotePath=false")


async def hand_over(git: Git, location: Location, tree: str, head: str | None) -> None:
    """Give the repository what it lacks of a tree, so that a commit there can have it."""
    wanted = f"{tree}\n^{head}^{{tree}}\n" if head else f"{tree}\n"
    packing = ("pack-objects", "--quiet", "--revs", "--local", "--non-empty", "--missing=allow-any")
    # git renames a pack into place, which it cannot do from roost's disk to the repository's.
    with tempfile.TemporaryDirectory(dir=git.ours["GIT_OBJECT_DIRECTORY"], prefix="tmp-") as folder:
        if name := await git.do("copy the work", *packing, f"{folder}/pack", given=wanted):
            await asyncio.to_thread(_install, Path(folder, f"pack-{name}"), location.common / "objects/pack")


def _install(pack: Path, folder: Path) -> None:
    """git knows a pack by its index, so that comes last."""
    for suffix in (".pack", ".idx"):
        draft = folder / f"tmp_{pack.name}{suffix}"
        try:
            shutil.copy(pack.with_suffix(suffix), draft)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(folder / f"{pack.name}{suffix}")
        finally:
            draft.unlink(missing_ok=True)


def size(store: Path) -> int:
    """Bytes on the disk."""
    total = 0
    for file in store.glob("*/*"):
        with suppress(OSError):
            total += file.stat().st_blocks * 512
    return total


async def pack(git: Git, store: Path, wanted: Collection[str]) -> int:
    """Pack what is still wanted, and delete the rest. Returns the size of what is kept."""
    began = time.time()
    kinds = await git.do(STEP, "cat-file", "--batch-check", given="".join(f"{each}\n" for each in wanted))
    present = "".join(f"{line.split()[0]}\n" for line in kinds.splitlines() if not line.endswith("missing"))
    packing = ("pack-objects", "--quiet", "--revs", "--local", "--missing=allow-any", "--delta-base-offset")
    name = await git.do(STEP, *packing, str(store / "pack/pack"), given=present)
    await git.do(STEP, "prune-packed", "--quiet")
    await asyncio.to_thread(_delete, store, name, began - GRACE)
    return sum(file.stat().st_size for file in store.glob(f"pack/pack-{name}.*"))


def _delete(store: Path, kept: str, before: float) -> None:
    """git renews the time of a loose object, or of a pack, whenever it uses one in place of writing an object."""
    for file in [*store.glob("??/*"), *store.glob("pack/*.pack")]:
        with suppress(OSError):
            if kept not in file.name and file.stat().st_mtime < before:
                for part in store.glob(f"pack/{file.stem}.*") if file.suffix else [file]:
                    part.unlink()
