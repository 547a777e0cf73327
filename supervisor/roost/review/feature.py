"""What a new daemon does about the checkouts, once it has adopted the panes that work in them."""

from functools import partial

from roost.checkouts import checks, expiry
from roost.checkouts.undo import undoing
from roost.checkouts.worktrees import making
from roost.panes.features import Feature
from roost.panes.fleet import Fleet
from roost.review import removal


class CheckoutRecovery(Feature):
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet

    async def recover(self) -> None:
        fleet, checkouts, landings = self.fleet, self.fleet.context.checkouts, self.fleet.context.landings
        repaired = fleet.start_report["repaired"]
        repaired += await making.recover(checkouts, fleet.users)
        repaired += await undoing.recover(checkouts)
        repaired += await landings.recover(partial(removal.after_landing, fleet))
        for changeset in checkouts.changesets():
            if not changeset.authors:  # the others wait for their panes' environments
                await checks.recover(changeset)
        fleet.context.start(expiry.keep_small(landings))
