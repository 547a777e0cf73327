"""Every error path ends well: the pane is shown as it is, goes on, and can be stopped."""

import json
import os
import signal
import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest

from roost.client import Client
from roost.errors import Forbidden, RoostError
from support import alive, eventually


@contextmanager
def suspended(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        if alive(pid):
            os.kill(pid, signal.SIGCONT)


def test_a_suspended_host_is_unreachable_and_then_adopted(roost):
    pid = roost.new()["pid"]
    with suspended(psutil.Process(pid).ppid()):
        roost.kill_daemon()
        pane = roost.wait("api", "unknown")
        assert (pane["phase"], pane["pid"], "unreachable" in roost.run("ls").stdout) == ("unreachable", pid, True)
        with pytest.raises(RoostError, match="does not answer"):
            roost.client.resume("api")
        sent = roost.client.send("api", "[[say:after the thaw]]")
    assert roost.turn_of(sent)["reply"] == "after the thaw"
    assert (roost.client.pane("api")["phase"], roost.client.pane("api")["pid"]) == ("live", pid)


def test_a_host_that_was_never_reached_is_removed_with_its_program(bare):
    pid = bare.new("sh", "shell")["pid"]
    with suspended(host := psutil.Process(pid).ppid()):
        bare.kill_daemon()
        bare.wait("sh", "unknown")
        bare.client.remove("sh")
        assert (alive(pid), alive(host)) == (False, False)


def test_a_count_that_cannot_be_stored_is_skipped_and_named(bare):
    (path := bare.home / ".claude/projects/p/s.jsonl").parent.mkdir(parents=True)
    message = {"id": "m", "model": "x", "usage": {"input_tokens": 2**64 - 1, "output_tokens": 1}}
    path.write_text(json.dumps({"type": "assistant", "message": message}) + "\n")
    (cli := bare.bin / "claude").write_text('#!/bin/sh\necho "1.0.0 (Claude Code)"\n[ "$1" = --version ] || exec cat\n')
    cli.chmod(0o755)
    bare.client.create("claude", name="api", session="s", cwd=str(bare.project))
    with path.open("a") as transcript:
        print(json.dumps({"type": "assistant", "message": message | {"id": "n"}}), file=transcript)
    assert "input is 18446744073709551615" in " ".join(bare.client.explain("api")["problems"])
    assert bare.client.remove("api")["usage"]["input"] == 0


def test_a_pane_whose_steps_fail_shows_its_question_and_can_be_stopped(roost):
    roost.patch_python(
        "import os, roost.panes.sessions.session as session\n"
        "async def read(self, true=session.SessionFollower.read):\n"
        f"    assert not os.path.exists('{roost.folder}/broken'), 'a fault'\n"
        "    await true(self)\n"
        "session.SessionFollower.read = read\n"
    )
    pid = roost.new()["pid"]
    roost.ask("api", "hello")
    (roost.folder / "broken").touch()
    roost.client.keys("api", ["[[run:true]]", "Enter"])
    assert roost.wait("api", "awaiting_input")["ask"]["kind"] == "tool"
    assert "a fault" in roost.client.explain("api")["problems"]
    assert (roost.client.remove("api")["state"], alive(pid)) == ("exited", False)


@pytest.mark.parametrize("key", ["C-İ", "S-ß"])
def test_a_key_that_cannot_be_sent_is_an_error_and_the_pane_goes_on(bare, key):
    bare.new("sh", "shell", args=["cat"])
    refused = bare.run("keys", "sh", "before", key)
    assert (refused.returncode, "No terminal has a key" in refused.stderr) == (2, True)
    bare.client.keys("sh", ["after"])
    bare.shows("sh", "after")
    assert "before" not in bare.client.screen("sh")["text"]


@pytest.mark.parametrize("repaired_by", ["doctor", "hand"])
def test_live_panes_outlast_the_database(roost, repaired_by):
    pids = [roost.new()["pid"], roost.new("sh", "shell")["pid"]]
    session = roost.ask("api", "[[say:before]]")["session"]
    roost.kill_daemon(signal.SIGTERM)
    roost.paths.database.write_bytes(junk := b"overwritten" * 1000)
    assert "roost doctor" in roost.run("ls").stderr
    assert "roost doctor --repair" in roost.run("doctor").stdout
    if repaired_by == "doctor":
        assert "Took in api" in roost.run("doctor", "--repair").stdout
        assert [path.read_bytes() for path in roost.paths.state.glob("damaged-*.db")] == [junk]
    else:
        roost.paths.database.rename(roost.folder / "aside.db")
    panes = eventually(lambda: len(found := roost.client.panes()) == 2 and sorted(found, key=lambda each: each["name"]))
    assert [(pane["vendor"], pane["pid"]) for pane in panes] == [("goose", pids[0]), ("shell", pids[1])]
    eventually(lambda: [turn["reply"] for turn in roost.client.turns("api")] == ["before"])
    turn = roost.ask("api", "[[say:after]]")
    assert (turn["reply"], turn["session"]) == ("after", session)


@pytest.mark.parametrize("command", [("wait", "sh", "--for", "exited"), ("send", "sh", "hello", "--wait")])
def test_a_timeout_holds_when_the_daemon_is_suspended(bare, command):
    bare.new("sh", "shell")
    with suspended(bare.client.daemon()["pid"]):
        assert bare.run(*command, "--timeout", "1").returncode == 124


def test_what_is_listed_does_not_let_one_pane_speak_as_another(roost):
    listed = {name: roost.new(name)["launch"] for name in "ab"}
    secret = roost.secret_of("a")
    assert roost.secret_of("b") not in roost.run("ls", "--json").stdout + roost.run("events", "--json").stdout

    def inside(launch):
        return Client(roost.folder / "roost", env=roost.env | {"ROOST_LAUNCH": launch})

    for own, claimed in ((listed["b"], listed["b"]), (f"{listed['b']}+guess",) * 2, (secret, listed["b"])):
        with pytest.raises(Forbidden):
            inside(own).send("a", "hello", sender=claimed)
        with pytest.raises(Forbidden):
            inside(own).create("goose", parent=claimed)
    assert inside(secret).send("b", "hello", sender=secret)["sender"] == "a"


def test_a_long_history_comes_in_pages_and_its_space_returns(bare):
    bare.new("sh", "shell", args=["true"])
    with bare.stopped_daemon(), closing(sqlite3.connect(bare.paths.database)) as database, database:
        insert = """INSERT INTO turns (pane, session, key, prompt, reply, outcome, started_at)
                    VALUES (1, 's', ?, 'p', ?, 'completed', 1)"""
        database.executemany(insert, ((number, "x" * 300_000) for number in range(60)))
    page = bare.client._call("GET", "/v1/panes/sh/turns", limit=1000)
    assert [turn["id"] for turn in page] == [1, 2, 3, 4]
    assert bare.json("turns", "sh") == bare.client._call("GET", "/v1/panes/sh/turns")
    assert [turn["id"] for turn in bare.client.each_turn("sh", after=10)] == list(range(11, 61))
    bare.client.remove("sh")
    assert sum(path.stat().st_size for path in bare.paths.state.glob("roost.db*")) < 1_000_000


@pytest.mark.parametrize("name", ["claude.sh", "claude"])
def test_a_program_that_was_only_seen_is_never_run(bare, name):
    (script := bare.project / name).write_text(f'#!/bin/sh\necho "ran $*" >> {bare.project}/runs\nread x\n')
    script.chmod(0o755)
    bare.new("sh", "shell")
    bare.client.send("sh", f"./{name} once")
    eventually((bare.project / "runs").exists)
    eventually(
        lambda: bare.client.explain("sh") and bare.client.pane("sh")["vendor"] == {"claude": name}.get(name, "shell")
    )
    bare.client.stop("sh")
    assert (bare.project / "runs").read_text() == "ran once\n"
