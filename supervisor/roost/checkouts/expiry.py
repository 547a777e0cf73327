"""What expires: checkpoints, ended landings, the trash, and the checkouts in which landings are checked."""

import asyncio
import logging
import math
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from roost.checkouts import queries, store, trash
from roost.checkouts.changeset import bare_environment
from roost.checkouts.git import Git
from roost.checkouts.landing import clean_checkout, queue
from roost.checkouts.landing.queue import Landings
from roost.checkouts.location import Location, locate
from roost.checkouts.rows import CleanCheckout
from roost.checkouts.services import Services
from roost.errors import RoostError

KEPT_FOR = 14 * 86400  # seconds; for as long, git keeps an unreachable commit that a checkpoint may borrow from
LARGEST = 1 << 30  # bytes for one repository; past that, the older checkpoints go early
PACKED_AT = 16 << 20  # bytes of growth
EVERY = 600  # seconds
log = logging.getLogger("roost")


async def keep_small(landings: Landings) -> None:
    packed: dict[Path, tuple[float, int]] = {}
    checkouts = landings.checkouts
    while True:
        await asyncio.sleep(EVERY)
        with suppress(RoostError, OSError):
            await asyncio.to_thread(trash.tidy, checkouts.services.paths, time.time())
        with suppress(RoostError, OSError):
            checkouts.drop_unused()
            queries.expire_landings(checkouts.db, time.time() - queue.KEPT_FOR)
            await remove_clean_checkouts(landings, time.time() - clean_checkout.KEPT_FOR)
            await tidy_checkpoints(checkouts.services, packed, time.time())


async def remove_clean_checkouts(landings: Landings, used_before: float = math.inf) -> None:
    """Those last used before then; with no time, those of the repositories that have no worktree left."""
    services = landings.checkouts.services
    for row in services.db.select(CleanCheckout, "used_at < ?", used_before):
        busy = any(row.repository in each.worktrees for each in queries.open_landings(services.db))
        if not busy and (used_before < math.inf or not queries.worktrees(services.db, row.repository)):
            async with landings.front[row.repository]:
                await clean_checkout.remove(services, Git(row.repository, bare_environment()), row)


async def tidy_checkpoints(services: Services, packed: dict[Path, tuple[float, int]], now: float) -> None:
    """`packed` says when each store was last packed, and to what size."""
    used = defaultdict[Path, list[Location]](list)
    for root in {row.root for row in queries.changesets(services.db)}:
        queries.expire(services.db, root, now - KEPT_FOR)
        if location := locate(root):
            used[store.store_of(location, services.paths)].append(location)
    for folder in store.stores(services.paths).glob("*"):
        size, (then, before) = await asyncio.to_thread(store.size, folder), packed.get(folder, (0, 0))
        if folder not in used:
            if folder.stat().st_mtime < now - 86400:  # a disk that is away for a moment loses nothing
                await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        elif size - before > PACKED_AT or now - then > 86400:
            try:
                packed[folder] = now, await _pack(services, folder, used[folder], now)
            except RoostError as error:
                packed[folder] = now, size
                log.warning("%s", error)


async def _pack(services: Services, folder: Path, locations: list[Location], now: float) -> int:
    git = store.borrowing(locations[0], services.paths, bare_environment())
    roots = [str(each.root) for each in locations]
    for age in (KEPT_FOR, 86400, 3600, 0):
        for root in roots:
            queries.expire(services.db, root, now - age)
        wanted = {each for root in roots for each in queries.wanted_objects(services.db, root)}
        if (size := await store.pack(git, folder, wanted)) <= LARGEST:
            break
    return size
