"""Panes that the last release started, taken over by this tree."""

import signal
import sqlite3
from contextlib import closing

from support import eventually


def schema(roost):
    with closing(sqlite3.connect(roost.paths.database)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def test_an_upgrade_mid_turn_with_a_question_open_and_a_prompt_queued(roost, released):
    roost.env["PYTHONPATH"] = released
    for name in ("asking", "busy"):
        roost.json("new", "goose", "--name", name)
    roost.json("new", "shell", "--name", "sh", "--restart")
    roost.json("send", "asking", "[[say:before]]", "--wait")
    asked, queued = (
        roost.json("send", "asking", text) for text in ("[[run:touch x]] [[say:across]]", "[[say:queued]]")
    )
    running = roost.json("send", "busy", "[[run:until [ -e go ]; do sleep 0.05; done]] [[say:finished]]")
    for name in ("asking", "busy"):
        roost.wait(name, "awaiting_input")
    roost.json("approve", "busy")
    before = roost.json("ls")
    assert (schema(roost), [pane["state"] for pane in before]) == (1, ["awaiting_input", "working", "running"])

    roost.kill_daemon(signal.SIGTERM)
    del roost.env["PYTHONPATH"]
    after = roost.json("ls")
    assert schema(roost) > 1
    with roost.host("asking") as host:
        assert host.greeted().wait().capabilities == set()
    kept = ("pid", "launch", "session", "state", "queued")
    assert [[pane[name] for name in kept] for pane in after] == [[pane[name] for name in kept] for pane in before]

    assert after[0]["ask"]["text"] == before[0]["ask"]["text"]
    roost.client.approve("asking", after[0]["ask"]["id"])
    (roost.project / "go").touch()
    assert [roost.turn_of(each)["reply"] for each in (asked, queued, running)] == ["across", "queued", "finished"]
    assert [turn["reply"] for turn in roost.client.turns("asking")] == ["before", "across", "queued"]
    assert sum(pane["usage"]["input"] for pane in roost.client.panes()) == roost.billed()["input"]

    assert roost.run("keys", "sh", "C-İ").returncode == 2  # which would leave that release's host deaf
    roost.client.send("sh", "exit 3")
    eventually(lambda: roost.client.pane("sh")["pid"] not in (None, before[2]["pid"]), "a restart")
    roost.client.stop("busy")
    assert roost.client.resume("busy")["session"] == before[1]["session"]
