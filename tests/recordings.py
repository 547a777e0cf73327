"""Reading what a CLI has stored, with no pane: a recording in fixtures/, or a plugin's events."""

import sqlite3
from contextlib import closing

from roost.stores.reader import Batch, Part
from roost.verify.replay import fold_batches


def restore_store(folder, scratch):
    """Where the recorded store can be read."""
    if not (dump := folder / "store.sql").exists():
        return folder / "store"
    with closing(sqlite3.connect(scratch / "store.db")) as database:
        database.executescript(dump.read_text("utf-8"))
    return scratch / "store.db"


def fold(events):
    part = Part("", {})
    part.take(lambda _: events, {}, 0)
    return fold_batches([Batch(part.events, {}, False, part.skipped)])
