"""What the report keeps of a pane when that is removed."""

import time

from roost import shapes
from roost.panes.features import Feature
from roost.panes.fleet import Fleet
from roost.records import audit
from roost.records.rows import PaneRow
from roost.report import gathering, queries


class PastPanes(Feature):
    def __init__(self, fleet: Fleet) -> None:
        self.fleet = fleet

    def removed(self, row: PaneRow) -> None:
        db, now = self.fleet.db, time.time()
        audit.collect(db, self.fleet.context.paths.state)
        told = gathering.of_pane(db, row, self.fleet.panes[row.id].view(), now - queries.KEPT_FOR)
        if told["turns"] or row.branch:
            waits: list[shapes.Wait] = [{**each, "until": each["until"] or now} for each in told["waits"]]
            queries.keep(db, row.id, {**told, "removed": True, "needs": [], "queued": 0, "waits": waits}, now)
