"""Who runs a command, for the commands that do their work without the daemon."""

import os

from roost.client import Client
from roost.errors import Forbidden, RoostError
from roost.system import peers
from roost.system.paths import Paths


def _inside_roost() -> bool:
    """Whether this process belongs to a pane, or to the daemon. That of another roost, as a demo's, does not count."""
    paths, launch = Paths.current(), os.environ.get("ROOST_LAUNCH")
    if launch and paths.launch(launch.partition("+")[0]).exists():
        return True
    return peers.origin(os.getpid(), str(paths.state)).inside


def check_is_user(command: str) -> None:
    try:
        if _inside_roost():
            Client().check_is_user(command)
    except Forbidden:
        raise
    except RoostError:  # these commands must work when the daemon does not
        pass
