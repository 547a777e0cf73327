"""What a user stored with any release opens whole. A later release may say more, but not less or otherwise."""

import json
import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from roost import config
from roost.errors import Unavailable
from roost.records import database
from roost.ui import layout
from scripts.record_state import OF_ALL

RELEASES = sorted((Path(__file__).parents[2] / "fixtures/state").iterdir())


def part_of(now, then):
    """`now`, less the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: part_of(now[key], value) for key, value in then.items()}
    if isinstance(now, list) and isinstance(then, list):
        return [part_of(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_state_folder_opens(bare, release):
    shutil.copytree(release, bare.paths.config.parent, dirs_exist_ok=True)
    then, client = json.loads((release / "said.json").read_text()), bare.client
    now = {what: getattr(client, what)() for what in OF_ALL if what in then}
    now["events"] = list(client.events())[: len(then["events"])]
    for what in then.keys() - now.keys():
        panes = [pane for pane in then["panes"] if what != "calls" or pane["gateway"]]
        now[what] = [getattr(client, what)(pane["name"]) for pane in panes]
    assert part_of(now, then) == then
    assert [tab.name for tab in layout.parse(now["layout"]["document"]["tabs"])] == ["work"]
    assert config.load(bare.paths.config).vendors["goose"].model == "gpt-4.1"
    assert bare.new("fresh", "shell")["id"] > max(pane["id"] for pane in then["panes"])


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    """A release's database, with a row that is only in its log, as after a crash. Some migration is due."""
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, "CREATE TABLE later (id)"))
    (crashed := tmp_path / "crashed").mkdir()
    with closing(sqlite3.connect(shutil.copy(request.param / "state/roost.db", tmp_path))) as connection:
        with connection:
            connection.execute("UPDATE panes SET cwd = '/only/in/the/log'")
        for file in ("roost.db", "roost.db-wal"):
            shutil.copy(tmp_path / file, crashed)
    return crashed / "roost.db", dump(tmp_path / "roost.db")


def test_the_database_is_copied_whole_before_it_is_migrated(stored):
    path, before = stored
    path.with_name("roost.db.copying").write_text("what an upgrade that was cut off had written")
    for _ in range(2):
        database.Database(path).close()
    assert {file.name for file in path.parent.iterdir()} == {"roost.db", f"roost.db.v{before[0]}"}
    assert dump(f"{path}.v{before[0]}") == before
    assert dump(path)[0] == len(database.MIGRATIONS)


def test_a_migration_that_fails_at_its_end_changes_nothing(stored, monkeypatch):
    path, before = stored
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, "DROP TABLE absent"))
    with pytest.raises(Unavailable):
        database.Database(path)
    assert dump(path) == before


def test_a_copy_that_cannot_be_finished_is_removed_and_nothing_is_migrated(stored):
    path, before = stored
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
    try:
        with pytest.raises(Unavailable, match="Cannot copy"):
            database.Database(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(path.parent.glob("roost.db.*")), dump(path)) == ([], before)
