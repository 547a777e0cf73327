"""Panes and daemons that a release started, taken over by this tree."""

import sqlite3
from contextlib import closing

import pytest

from roost import __version__
from roost.errors import RoostError
from roost.records.schema import MIGRATIONS
from support import PATIENCE, alive, eventually


def schema(database):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_an_upgrade_mid_turn_with_a_question_open_and_a_prompt_queued(roost, released):
    with roost.running(released):
        for name in ("asking", "busy"):
            roost.json("new", "goose", "--name", name, *(["--gateway"] if name == "busy" else []))
        roost.json("new", "shell", "--name", "sh", "--restart")
        roost.json("send", "asking", "[[say:before]]", "--wait")
        asked = roost.json("send", "asking", "[[run:touch x]] [[say:across]]")
        queued = roost.json("send", "asking", "[[say:queued]]")
        running = roost.json("send", "busy", "[[run:until [ -e go ]; do sleep 0.05; done]] [[say:finished]]")
        for name in ("asking", "busy"):
            roost.wait(name, "awaiting_input")
        roost.json("approve", "busy")
        before, old = roost.json("ls"), roost.client.daemon()
        assert [pane["state"] for pane in before] == ["awaiting_input", "working", "running"]

    after = roost.json("ls")
    assert (old["version"], alive(old["pid"]), roost.client.daemon()["version"]) == ("0.2.0", False, __version__)
    assert schema(roost.paths.database) == len(MIGRATIONS)
    kept = ("pid", "launch", "session", "state", "queued")
    assert [[pane[name] for name in kept] for pane in after] == [[pane[name] for name in kept] for pane in before]

    assert after[0]["ask"]["text"] == before[0]["ask"]["text"]
    roost.client.approve("asking", after[0]["ask"]["id"])
    (roost.project / "go").touch()
    assert [roost.turn_of(each)["reply"] for each in (asked, queued, running)] == ["across", "queued", "finished"]
    assert [turn["reply"] for turn in roost.client.turns("asking")] == ["before", "across", "queued"]
    assert sum(pane["usage"]["input"] for pane in roost.client.panes()) == roost.billed()["input"]

    roost.client.send("sh", "exit 3")
    eventually(lambda: roost.client.pane("sh")["pid"] not in (None, before[2]["pid"]), "a restart")
    roost.client.stop("busy")
    assert roost.client.resume("busy")["session"] == before[1]["session"]


def test_a_pane_of_the_first_release_says_that_it_must_be_stopped_and_resumed(roost, releases):
    with roost.running(releases["0.1.0"]):
        roost.json("new", "goose", "--name", "old")
        before = roost.json("send", "old", "[[say:before]]", "--wait")
        pid = roost.client.pane("old")["pid"]

    assert "`roost stop old` and then `roost resume old`" in roost.run("ls").stdout
    assert "before" in roost.run("screen", "old").stdout
    waiting = roost.client.send("old", "[[say:after]]")
    assert waiting["state"] == "queued"
    for refused in (roost.client.resume, roost.client.interrupt):
        with pytest.raises(RoostError, match=r"roost 0\.1 started this pane"):
            refused("old")

    roost.client.stop("old")
    assert not alive(pid)
    roost.client.resume("old")
    assert roost.turn_of(waiting)["session"] == before["session"]
    assert [turn["reply"] for turn in roost.client.turns("old")] == ["before", "after"]
    assert "Traceback" not in roost.paths.log.read_text()


def test_several_commands_replace_a_daemon_once_while_an_old_client_keeps_asking_for_one(bare, released):
    with bare.running(released):
        bare.new("sh", "shell", args=["cat"])
        old_client = bare.popen("events", "--follow", "--json")
    with old_client:
        try:
            assert "pane.created" in old_client.stdout.readline()
            commands = [bare.popen("daemon", "start") for _ in range(3)]
            said = {command.communicate(timeout=PATIENCE) for command in commands}
            daemon = bare.client.daemon()
            assert said == {(f"roost {__version__}, pid {daemon['pid']}, at {daemon['socket']}\n", "")}
            bare.client.rename("sh", "after")
            assert any('"after"' in line for line in old_client.stdout)
        finally:
            old_client.kill()


def test_a_newer_daemon_is_left_alone(bare):
    bare.patch_python("import roost; roost.__version__ = '99.0'")
    newer = bare.json("daemon", "start")
    del bare.env["PYTHONPATH"]
    assert bare.json("daemon", "start") == newer and newer["version"] == "99.0"


def test_a_daemon_that_names_an_older_version_is_replaced(bare):
    bare.patch_python("import roost; roost.__version__ = '0.2.9'")
    with bare.running(bare.env.pop("PYTHONPATH")):
        old = bare.client.daemon()
    assert old["version"] == "0.2.9"
    assert bare.json("daemon", "start")["version"] == __version__ and not alive(old["pid"])


def test_asking_after_an_older_daemon_or_stopping_it_upgrades_nothing(bare, released):
    with bare.running(released):
        old = bare.client.daemon()
    assert bare.json("daemon", "status") == bare.json("daemon", "stop") == old
    assert (alive(old["pid"]), schema(bare.paths.database)) == (False, 2)


def test_a_command_that_reads_the_database_has_it_migrated_and_the_copy_leads_back(bare, releases):
    with bare.running(releases["0.1.0"]):
        pid = bare.new("sh", "shell", args=["cat"])["pid"]
    assert bare.json("usage", "--by", "project") == []
    assert schema(bare.paths.database) == len(MIGRATIONS)

    bare.json("daemon", "stop")
    assert not list(bare.paths.state.glob("roost.db-*"))
    (bare.paths.state / "roost.db.v1").replace(bare.paths.database)
    with bare.running(releases["0.1.0"]):
        assert bare.wait("sh", "running")["pid"] == pid


def test_with_no_room_for_the_copy_the_old_daemon_goes_on(bare, releases):
    with bare.running(releases["0.1.0"]):
        old = bare.client.daemon()
    bare.patch_python(
        "import shutil; shutil.disk_usage = lambda path, true=shutil.disk_usage: true(path)._replace(free=0)"
    )
    refused = bare.run("ls")
    assert (refused.returncode, "no room to copy and upgrade" in refused.stderr) == (1, True)
    assert bare.json("daemon", "status") == old
    del bare.env["PYTHONPATH"]
    assert bare.json("ls") == []
