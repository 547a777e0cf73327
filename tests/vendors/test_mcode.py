"""mcode ends a turn by changing its row."""

import sqlite3
from contextlib import closing
from pathlib import Path

from recordings import restore_store
from roost.stores import open_store
from roost.vendor import TurnEnded
from roost_vendors.mcode import VENDOR


def test_an_open_turn_is_read_again_until_it_ends(tmp_path):
    location = restore_store(Path(__file__).parents[2] / "fixtures/mcode/source", tmp_path)
    cursor, ends = {}, []
    with closing(sqlite3.connect(location)) as writer, closing(open_store(VENDOR.store, location)) as reader:
        for status in ("accepted", "failed", "failed"):
            with writer:
                writer.execute("UPDATE local_runtime_turn_ingress SET status = ? WHERE turn_id = 't3'", (status,))
            batch = reader.read("main", cursor)
            cursor = batch.cursor
            ends.append([event.said for event in batch.events if isinstance(event, TurnEnded) and event.turn == "t3"])
        assert [session.id for session in reader.sessions()] == ["main"]
    assert ends == [[], ["LLM credits exhausted"], []]
