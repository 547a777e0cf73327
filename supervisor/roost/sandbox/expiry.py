"""Removing what sandboxes have kept and no longer use."""

import time

from roost.sandbox import caches, clone, confinement
from roost.system.paths import Paths


def expire(paths: Paths) -> None:
    caches.expire(paths.state / "sandbox" / "caches", time.time())
    clone.expire(confinement.clones(paths), time.time())
