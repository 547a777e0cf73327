"""The environment that a backlog's agents get: that of `roost tasks start`.

It may hold keys, so it stays off the disk. A host keeps it across a daemon's crash, as for a pane that restarts.
"""

import os
import shutil
from contextlib import closing, suppress
from pathlib import Path

from roost.backlog.rows import BacklogRow
from roost.checkouts.changeset import harmless
from roost.errors import RoostError
from roost.host.client import HostClient
from roost.panes.context import Context
from roost.sandbox.launcher import Environment


class Environments:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._known: dict[int, Environment] = {}

    async def keep(self, backlog: BacklogRow, environment: Environment) -> None:
        given = {
            name: value for name, value in environment.variables.items() if name not in ("ROOST_LAUNCH", "ROOST_PANE")
        }
        self._known[backlog.id] = Environment(given, environment.umask)
        self.context.db.update(backlog, names=sorted(given), variables=harmless(given), umask=environment.umask)
        await self.release(backlog)
        (folder := self._home(backlog) / os.urandom(4).hex()).mkdir(parents=True)
        program = {"argv": ["/bin/sh", "-c", ":"], "cwd": "/", "env": given, "umask": environment.umask}
        screen = {"cols": 2, "rows": 2, "scrollback": 0, "engine": given.get("ROOST_SCREEN"), "colors_file": os.devnull}
        host = {"launch": folder.name, "folder": str(folder), "linger": True, "rules": {}}
        await self.context.fork_server.spawn(program | screen | host)

    async def of(self, backlog: BacklogRow) -> Environment:
        """After a reboot, the daemon's own values stand in for the secret ones. It adds no variable of its own."""
        for folder in self._home(backlog).glob("*") if backlog.id not in self._known else ():
            if host := HostClient.connect(folder):
                host.listen(lambda _: None)
                with closing(host), suppress(RoostError):
                    self._known[backlog.id] = Environment(*await host.environment())
        still_set = {name: os.environ[name] for name in backlog.names if name in os.environ}
        return self._known.get(backlog.id) or Environment(still_set | backlog.variables, backlog.umask)

    async def release(self, backlog: BacklogRow) -> None:
        for folder in self._home(backlog).glob("*"):
            if host := HostClient.connect(folder):
                host.listen(lambda _: None)
                with closing(host), suppress(RoostError):
                    await host.release()
            shutil.rmtree(folder, ignore_errors=True)

    def _home(self, backlog: BacklogRow) -> Path:
        return self.context.paths.state / "backlogs" / str(backlog.id)
