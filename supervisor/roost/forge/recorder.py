"""Changing what is on record of pull requests, so that clients hear of it and the user is notified."""

import time
from collections.abc import Sequence
from typing import Any, TypeVar

from roost.checkouts.changeset import Changeset
from roost.checkouts.rows import ChangesetRow
from roost.forge.services.service import ForgeRepository, PullTarget
from roost.panes import notify
from roost.panes.context import Context
from roost.records.pulls import PullRow, PullWork

R = TypeVar("R", PullRow, PullWork)
NOTICE = "pr"  # the kind of notification


def target_of(row: PullRow) -> PullTarget:
    ends: dict[str, Any] = {end: ForgeRepository(**row.target[end]) for end in ("head", "base")}
    return PullTarget(**(row.target | ends))


class PullRecorder:
    def __init__(self, context: Context, listeners: Sequence[notify.Listener]) -> None:
        self.context, self.db, self._listeners = context, context.db, listeners

    def changeset(self, row: PullRow | PullWork) -> Changeset | None:
        """None once its worktree has been removed."""
        return self.context.checkouts.changeset(row.changeset) if self.db.find(ChangesetRow, row.changeset) else None

    def change(self, row: R, **changes: object) -> R:
        """`row` may be stale: only these fields are written."""
        row = self.db.get(type(row), row.id)
        if all(getattr(row, name) == value for name, value in changes.items()):
            return row
        with self.db.transaction():
            row = self.db.update(row, **changes)
            work = self.db.update(self.work(row), changed_at=time.time())
            if changeset := self.changeset(work):
                changeset.tell("pr.changed", name=work.name)
        return row

    def work(self, row: PullRow | PullWork) -> PullWork:
        return self.db.get(PullWork, row.work if isinstance(row, PullRow) else row.id)

    def notify(self, row: PullRow | PullWork, text: str) -> None:
        changeset = self.changeset(work := self.work(row))
        name = changeset.authors[-1].name if changeset and changeset.authors else work.name
        notify.announce(self.context, self._listeners, name, NOTICE, text)
