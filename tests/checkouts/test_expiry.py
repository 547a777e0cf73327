import asyncio
import os
import time

import pytest

from roost.checkouts import expiry
from roost.checkouts.store import size
from roost.errors import Conflict
from roost.panes.context import Context


def test_old_checkpoints_go_and_the_rest_survive_packing(roost, repo):
    def tidy(days):
        """As the daemon would, that much later."""

        async def work():
            context = Context(roost.paths)
            await expiry.tidy_checkpoints(context.checkouts.services, {}, time.time() + days * 86400)
            context.db.close()

        with roost.stopped_daemon():
            for file in store.glob("*/*"):
                os.utime(file, (0, 0))
            asyncio.run(work())

    repo.agent()
    turn = repo.turn("head -c 1000000 /dev/urandom > noise")
    repo.turn("echo quiet > noise")
    (store,) = (roost.paths.state / "checkpoints").iterdir()
    tidy(days=1)
    assert (list(store.glob("??/*")), size(store) > 10**6) == ([], True)
    roost.client.undo("api")
    assert (repo.folder / "noise").stat().st_size == 10**6
    roost.client.redo("api")
    tidy(days=15)
    assert size(store) < 10**5
    with pytest.raises(Conflict, match="expired"):
        roost.client.diff("api", turn["id"])
    assert "+quiet" in roost.client.diff("api")["patch"]
