"""Environments that must outlast a daemon's crash.

They may hold keys, so they stay off the disk. A host keeps each one, as for a pane that restarts.
"""

import asyncio
import os
import shutil
from contextlib import closing, suppress

from roost.errors import RoostError
from roost.host.client import HostClient
from roost.panes.context import Context
from roost.sandbox.launcher import Environment


class KeptEnvironments:
    def __init__(self, context: Context, folder: str) -> None:
        """`folder`, in the state folder, gets the hosts' sockets."""
        self._fork_server, self._home = context.fork_server, context.paths.state / folder
        self._known: dict[str, Environment] = {}
        self._one_at_a_time = asyncio.Lock()

    async def keep(self, key: str, environment: Environment) -> None:
        given = dict(environment.variables)
        self._known[key] = environment
        async with self._one_at_a_time:
            await self._end_hosts(key)
            (folder := self._home / key / os.urandom(4).hex()).mkdir(parents=True)
            program = {"argv": ["/bin/sh", "-c", ":"], "cwd": "/", "env": given, "umask": environment.umask}
            screen = {"cols": 2, "rows": 2, "scrollback": 0, "engine": given.get("ROOST_SCREEN")}
            host = {"launch": folder.name, "folder": str(folder), "linger": True, "rules": {}}
            await self._fork_server.spawn(program | screen | host | {"colors_file": os.devnull})

    async def find(self, key: str) -> Environment | None:
        """None after a reboot."""
        async with self._one_at_a_time:
            for folder in (self._home / key).glob("*") if key not in self._known else ():
                if host := HostClient.connect(folder):
                    host.listen(lambda _: None)
                    with closing(host), suppress(RoostError):
                        self._known.setdefault(key, Environment(*await host.environment()))
        return self._known.get(key)

    def hosted(self) -> set[str]:
        return {folder.parent.name for folder in self._home.glob("*/*")}

    async def release(self, key: str) -> None:
        """Only this daemon then knows it."""
        async with self._one_at_a_time:
            await self._end_hosts(key)

    async def _end_hosts(self, key: str) -> None:
        for folder in (self._home / key).glob("*"):
            if host := HostClient.connect(folder):
                host.listen(lambda _: None)
                with closing(host), suppress(RoostError):
                    await host.release()
            shutil.rmtree(folder, ignore_errors=True)


def of_no_pane(environment: Environment) -> Environment:
    """Less what says that the caller was in a pane."""
    given = environment.variables.items()
    return Environment(
        {name: value for name, value in given if name not in ("ROOST_LAUNCH", "ROOST_PANE")}, environment.umask
    )
