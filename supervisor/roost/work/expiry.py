"""Keeping a repository's checkpoints small: what is still wanted is packed, and the rest is deleted."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from roost.work.git import Git

STEP = "pack the checkpoints"
GRACE = 600  # seconds for which an object is safe, as what uses it may not yet be on record


def size(store: Path) -> int:
    """Bytes on the disk."""
    total = 0
    for file in store.glob("*/*"):
        with suppress(OSError):
            total += file.stat().st_blocks * 512
    return total


async def pack(git: Git, store: Path, trees: Collection[str]) -> int:
    """Returns the size of what is kept."""
    began = time.time()
    kinds = await git.do(STEP, "cat-file", "--batch-check", given="".join(f"{tree}\n" for tree in trees))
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
