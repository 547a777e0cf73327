"""Removing what sandboxes have kept and no longer use."""

import time
from contextlib import suppress

from roost.sandbox import caches, clone, confinement
from roost.system.paths import Paths


def expire(paths: Paths) -> None:
    caches.expire(paths.state / "sandbox" / "caches", time.time())
    for left in confinement.passing(paths).glob("*"):  # by a daemon that was killed
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > caches.KEPT:
                caches.remove(str(left))
    clone.expire(confinement.clones(paths), time.time())
