import asyncio
import errno
import sqlite3
from functools import partial

import pytest

from roost.stores import open_store, watch
from roost.vendor import Database, Replied, Rows

STORE = Database(
    where=(),
    sessions="SELECT 's' AS id, '' AS name, '/' AS cwd, 0 AS created_at, 0 AS updated_at",
    rows=(
        Rows(
            "SELECT id AS seq, text, NOT done AS open FROM rows WHERE :session = 's' AND id > :after ORDER BY id",
            lambda row: [Replied(row["text"])],
        ),
    ),
)


def make(path, *rows):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA journal_mode=WAL; CREATE TABLE rows (id INTEGER PRIMARY KEY, text, done)")
    connection.executemany("INSERT INTO rows (text, done) VALUES (?, ?)", rows)
    return connection


def texts(batch):
    return [event.text for event in batch.events]


def test_a_row_that_may_change_is_read_until_it_settles(tmp_path):
    writer = make(tmp_path / "a #?.db", ("one", 1), ("tw", 0), ("three", 1))
    reader = open_store(STORE, tmp_path / "a #?.db")
    first = reader.read("s", {})
    writer.execute("UPDATE rows SET text = 'two', done = 1 WHERE id = 2")
    second = reader.read("s", first.cursor)
    assert (texts(first), texts(second)) == (["one", "tw", "three"], ["two", "three"])
    assert texts(reader.read("s", second.cursor)) == []


def test_a_replaced_file_is_read_from_its_start(tmp_path):
    make(tmp_path / "store", ("one", 1), ("two", 1)).close()
    make(tmp_path / "other", ("anew", 1)).close()
    reader = open_store(STORE, tmp_path / "store")
    cursor = reader.read("s", {}).cursor
    (tmp_path / "other").replace(tmp_path / "store")
    assert texts(reader.read("s", cursor)) == ["anew"]


def test_the_store_is_opened_read_only(tmp_path):
    make(tmp_path / "store").close()
    meddler = Database((), STORE.sessions, (Rows("DELETE FROM rows WHERE :session || :after", list),))
    with pytest.raises(Exception, match="readonly"):
        open_store(meddler, tmp_path / "store").read("s", {})


@pytest.mark.parametrize("broken", ["poll", "watchdog"])
def test_either_the_watcher_or_the_poll_is_enough(tmp_path, monkeypatch, broken):
    def refuse(*args, **options):
        raise OSError(errno.EMFILE, "inotify instance limit reached")

    async def scenario():
        writer, woken, watcher = make(tmp_path / "store"), asyncio.Event(), watch.Watcher()
        interest = watch.Interest(open_store(STORE, tmp_path / "store"), woken.set)
        interest.has_changed()
        if broken == "watchdog":
            monkeypatch.setattr(watch.Observer, "schedule", refuse)
        polling = asyncio.create_task(watcher.poll() if broken == "watchdog" else asyncio.sleep(0))
        watcher.follow(interest, "s", hot=True)
        writer.execute("INSERT INTO rows VALUES (1, 'news', 1)")
        await asyncio.wait_for(woken.wait(), 30)
        watcher.drop(interest)
        polling.cancel()
        return watcher.problem

    assert ("polled instead" in (asyncio.run(scenario()) or "")) == (broken == "watchdog")


def test_a_write_to_a_shared_database_wakes_only_those_that_it_may_concern(tmp_path):
    async def scenario():
        writer, watcher, woken = make(tmp_path / "store", ("tw", 0)), watch.Watcher(), asyncio.Queue()
        reader = open_store(STORE, tmp_path / "store")
        for name, session in {"own": "s", "other": "t", "searching": "t"}.items():
            interest = watch.Interest(reader, partial(woken.put_nowait, name))
            interest.has_changed()
            cursor = None if name == "searching" else reader.read(session, {}).cursor
            watcher.follow(interest, session, hot=True, cursor=cursor)

        async def after(sql):
            writer.execute(sql)
            watcher._check()
            await asyncio.wrap_future(watcher._sifter.submit(int))
            return sorted(woken.get_nowait() for _ in range(woken.qsize()))

        assert await after("UPDATE rows SET text = 'two'") == ["own", "searching"]
        assert await after("CREATE TABLE unread (id)") == ["searching"]
        assert await after("UPDATE rows SET done = 1") == ["own", "searching"]
        assert await after("DROP TABLE rows") == ["other", "own", "searching"]

    asyncio.run(scenario())


def test_a_resting_database_is_read_where_no_log_can_be_made_for_it(tmp_path):
    """Apple's SQLite refuses to make one. Here a link that leads nowhere has the same effect."""
    make(tmp_path / "store", ("one", 1)).close()
    (tmp_path / "store-shm").symlink_to("/nowhere/at/all")
    reader = open_store(STORE, tmp_path / "store")
    first, stamp = reader.read("s", {}), reader.stamp("s")
    assert (texts(first), reader.stamp("s")) == (["one"], stamp)
    (tmp_path / "store-shm").unlink()
    writer = sqlite3.connect(tmp_path / "store", isolation_level=None)
    writer.execute("INSERT INTO rows (text, done) VALUES ('two', 1)")
    assert reader.stamp("s") != stamp
    assert texts(reader.read("s", first.cursor)) == ["two"]
    writer.close()
