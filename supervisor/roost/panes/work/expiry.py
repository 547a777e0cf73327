"""Checkpoints expire, and each repository's have a size limit."""

import asyncio
import os
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from roost.errors import RoostError
from roost.panes.context import Context, log
from roost.records import checkpoints
from roost.work import expiry, snapshots
from roost.work.checkout import Checkout, locate

KEPT_FOR = 14 * 86400  # seconds; for as long, git keeps an unreachable commit that a checkpoint may borrow from
LARGEST = 1 << 30  # bytes for one repository; past that, the older checkpoints go early
PACKED_AT = 16 << 20  # bytes of growth
EVERY = 600  # seconds


async def keep_small(context: Context) -> None:
    packed: dict[Path, tuple[float, int]] = {}
    while True:
        await asyncio.sleep(EVERY)
        with suppress(RoostError):
            await tidy(context, packed, time.time())


async def tidy(context: Context, packed: dict[Path, tuple[float, int]], now: float) -> None:
    """`packed` says when each store was last packed, and to what size."""
    db, used = context.db, defaultdict[Path, list[Checkout]](list)
    for root in checkpoints.roots(db):
        checkpoints.expire(db, root, now - KEPT_FOR)
        if checkout := locate(root):
            used[snapshots.store_of(checkout, context.paths)].append(checkout)
    for store in snapshots.stores(context.paths).glob("*"):
        size, (then, before) = await asyncio.to_thread(expiry.size, store), packed.get(store, (0, 0))
        if store not in used:
            if store.stat().st_mtime < now - 86400:  # a disk that is away for a moment loses nothing
                await asyncio.to_thread(shutil.rmtree, store, ignore_errors=True)
        elif size - before > PACKED_AT or now - then > 86400:
            try:
                packed[store] = now, await _pack(context, store, used[store], now)
            except RoostError as error:
                packed[store] = now, size
                log.warning("%s", error)


async def _pack(context: Context, store: Path, checkouts: list[Checkout], now: float) -> int:
    git, roots = snapshots.borrowing(checkouts[0], context.paths, os.environ), [str(each.root) for each in checkouts]
    for age in (KEPT_FOR, 86400, 3600, 0):
        for root in roots:
            checkpoints.expire(context.db, root, now - age)
        trees = {tree for root in roots for tree in checkpoints.trees(context.db, root)}
        if (size := await expiry.pack(git, store, trees)) <= LARGEST:
            break
    return size
