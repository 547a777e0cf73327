"""The environment that a backlog's agents get: that of `roost tasks start`."""

import os

from roost.backlog.rows import BacklogRow
from roost.checkouts.changeset import harmless
from roost.panes.context import Context
from roost.panes.kept_environments import KeptEnvironments, of_no_pane
from roost.sandbox.launcher import Environment


class Environments:
    def __init__(self, context: Context) -> None:
        self._db, self._kept = context.db, KeptEnvironments(context, "backlogs")

    async def keep(self, backlog: BacklogRow, environment: Environment) -> None:
        given = of_no_pane(environment)
        self._db.update(backlog, names=sorted(given.variables), variables=harmless(given.variables), umask=given.umask)
        await self._kept.keep(str(backlog.id), given)

    async def of(self, backlog: BacklogRow) -> Environment:
        """After a reboot, the daemon's own values stand in for the secret ones. It adds no variable of its own."""
        still_set = {name: os.environ[name] for name in backlog.names if name in os.environ}
        return await self._kept.find(str(backlog.id)) or Environment(still_set | backlog.variables, backlog.umask)

    async def release(self, backlog: BacklogRow) -> None:
        await self._kept.release(str(backlog.id))
