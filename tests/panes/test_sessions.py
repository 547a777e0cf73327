"""Binding a pane to its session, and resuming that. All on the real goose."""

import sqlite3
from contextlib import closing

import pytest

from roost.errors import Conflict, NotFound
from roost.marker import MARKER
from support import eventually


def database(roost):
    return roost.home / ".local/share/goose/sessions/sessions.db"


def query(roost, sql, *values):
    with closing(sqlite3.connect(database(roost), isolation_level=None)) as connection:
        return connection.execute(sql, values).fetchall()


def stored_prompts(roost, session):
    sql = """SELECT json_extract(content_json, '$[0].text') FROM messages
             WHERE session_id = ? AND role = 'user' AND json_extract(metadata_json, '$.userVisible') ORDER BY id"""
    return [text for (text,) in query(roost, sql, session)]


def replies(roost, name, count):
    def ended():
        found = [turn["reply"] for turn in roost.client.turns(name) if turn["outcome"]]
        return len(found) >= count and found

    return eventually(ended, f"{count} turns")


@pytest.mark.parametrize("args", [[], ["-n", "same"]])
def test_two_panes_in_one_folder_with_one_prompt(roost, args):
    for name in "ab":
        roost.new(name, args=args)
    sent = {name: roost.client.send(name, "[[say:same]]") for name in "ab"}
    turns = {name: roost.turn_of(prompt) for name, prompt in sent.items()}
    assert turns["a"]["session"] != turns["b"]["session"]
    for name, turn in turns.items():
        assert turn["prompt"] == "[[say:same]]"
        assert not MARKER.search(roost.client.screen(name)["text"])
        roost.ask(name, f"I am {name}")
        first, second = stored_prompts(roost, turn["session"])
        assert (bool(MARKER.search(first)), second) == (bool(args), f"I am {name}")


def test_a_quoted_marker_binds_nothing(roost):
    roost.new("a", args=["-n", "x"])
    with closing(sqlite3.connect(roost.paths.database)) as own:
        [(marker,)] = own.execute("SELECT marker FROM launches")
    roost.new("b")
    turn = roost.ask("b", f"look: {marker}")
    assert marker not in stored_prompts(roost, turn["session"])[0]
    assert roost.ask("a", "[[say:mine]]")["session"] != turn["session"]


def test_a_first_prompt_typed_by_hand(roost):
    for name in "ab":
        roost.new(name, args=["--name=same"])
    for name in "ab":
        roost.client.keys(name, [f"[[say:from {name}]]", "Enter"])
    assert [replies(roost, name, 1) for name in "ab"] == [["from a"], ["from b"]]


def test_the_same_prompt_typed_by_hand_twice_stays_unbound_until_told(roost):
    for name in "ab":
        roost.new(name, args=["-n", "same"])
    roost.client.keys("a", ["[[say:hi]]"])
    roost.client.keys("b", ["[[say:hi]]"])
    with roost.stopped_daemon():
        for name in "ab":
            roost.press_unwatched(name, "Enter")
        eventually(lambda: len(roost.model.calls) == 2)
    eventually(lambda: any("typed elsewhere" in each for each in roost.client.explain("a")["problems"]))
    assert [pane["session"] for pane in roost.client.panes()] == [None, None]

    [(session,), _] = query(roost, "SELECT id FROM sessions ORDER BY id")
    assert roost.json("bind", "a", session)["session"] == session
    assert replies(roost, "a", 1) == ["hi"]
    assert roost.run("bind", "b", "nonesuch").returncode == 2
    with pytest.raises(Conflict, match="open in the pane a"):
        roost.client.bind("b", session)


@pytest.mark.parametrize("command", ["/new", "/clear"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_a_resume_follows_a_fresh_conversation(roost, command, by_hand):
    roost.new()
    old = roost.ask("api", "[[say:old]]")
    if by_hand:
        roost.client.keys("api", [command, "Enter"])
    else:
        roost.client.send("api", command)
    new = roost.ask("api", "[[say:new]]")
    assert (new["session"] != old["session"]) == (command == "/new")
    roost.client.stop("api")
    assert roost.client.resume("api")["session"] == new["session"]
    roost.ask("api", "[[say:resumed]]")
    assert stored_prompts(roost, new["session"]) == ["[[say:new]]", "[[say:resumed]]"]
    assert replies(roost, "api", 3) == ["old", "new", "resumed"]
    assert roost.client.pane("api")["usage"] == roost.billed()


def test_a_resume_keeps_the_flags_folder_and_store(roost):
    (folder := roost.project / "sub").mkdir()
    root = {"GOOSE_PATH_ROOT": str(roost.folder / "elsewhere")}
    args = ("--model", "gpt-4.1", "--cwd", "sub", "--prompt", "[[say:first]]", "--", "--max-turns", "7", "-n", "mine")
    assert roost.run("new", "goose", "--name", "api", *args, env=root).stdout == "api\n"
    assert replies(roost, "api", 1) == ["first"]
    session = roost.json("stop", "api")[0]["session"]
    printed = roost.run("resume", "api", "--print").stdout
    assert printed.startswith(f"cd {folder} && GOOSE_PATH_ROOT={root['GOOSE_PATH_ROOT']} ")
    assert printed.endswith(f"session --resume --session-id {session} --model gpt-4.1 --max-turns 7\n")

    moved = roost.run("resume", "api", env={"GOOSE_PATH_ROOT": str(roost.folder / "wrong")})
    assert moved.returncode == 0
    assert roost.ask("api", "[[say:second]]")["session"] == session
    assert [call.model for call in roost.model.calls] == ["gpt-4.1", "gpt-4.1"]
    assert not (roost.folder / "wrong").exists()


def test_a_resume_by_id_takes_its_folder_and_counts_no_history(roost):
    roost.new()
    session = roost.ask("api", "[[say:old]]")["session"]
    with pytest.raises(Conflict, match="open in the pane api"):
        roost.client.create("goose", session=session)
    roost.client.remove("api")
    assert roost.json("resume", "goose", session, "--name", "again", cwd="/")["cwd"] == str(roost.project)
    roost.client.send("again", "/compact")  # which stores the old prompt again
    roost.wait("again", "awaiting_input")
    roost.client.approve("again")
    roost.ask("again", "[[say:new]]")
    assert replies(roost, "again", 1) == ["new"]
    assert roost.client.pane("again")["usage"]["input"] == sum(call.input for call in roost.model.calls[1:])


def test_a_lost_session_is_never_replaced_by_a_fresh_one(roost):
    roost.new()
    session = roost.ask("api", "hello")["session"]
    roost.client.stop("api")
    elsewhere = roost.run("resume", "api", env={"HOME": str(roost.folder)})
    assert (elsewhere.returncode, "Use the same HOME" in elsewhere.stderr) == (1, True)
    query(roost, "UPDATE sessions SET created_at = '2030-01-01 00:00:00'")  # goose gives a removed id to a new session
    with pytest.raises(NotFound, match=session):
        roost.client.resume("api")
    pane = roost.client.pane("api")
    assert (pane["state"], pane["session"]) == ("exited", session)
    unknown = roost.run("resume", "goose", "19990101_1")
    assert (unknown.returncode, "no session '19990101_1'" in unknown.stderr) == (2, True)
    assert len(roost.client.panes()) == 1


def test_an_agent_typed_in_a_shell_is_recognised(roost):
    roost.new("sh", "shell")
    roost.client.send("sh", "goose session")
    eventually(lambda: roost.client.pane("sh")["vendor"] == "goose")
    roost.wait("sh", "idle")
    roost.client.keys("sh", ["[[say:by hand]]", "Enter"])
    assert replies(roost, "sh", 1) == ["by hand"]
    roost.kill_daemon()
    assert roost.ask("sh", "[[say:sent]]")["reply"] == "sent"
    sent = [roost.client.send("sh", text) for text in ("[[think:1]]", "/exit", "touch meant-for-goose")]
    with pytest.raises(Conflict, match="goose left the shell"):
        roost.turn_of(sent[-1])
    pane = roost.wait("sh", "running")
    assert (pane["vendor"], pane["session"]) == ("shell", None)

    roost.client.send("sh", "goose session")
    roost.wait("sh", "idle")
    session = roost.ask("sh", "[[say:again]]")["session"]
    roost.client.stop("sh")
    assert roost.client.resume("sh")["vendor"] == "goose"
    assert roost.ask("sh", "[[say:resumed]]")["session"] == session


def problems(roost):
    return " ".join(roost.json("explain", "api")["problems"])


def test_an_unfamiliar_schema_is_named_and_17_is_not(roost):
    roost.new()
    query(roost, "ALTER TABLE sessions ADD COLUMN container_id TEXT")
    query(roost, "INSERT INTO schema_version (version) VALUES (17)")
    assert problems(roost) == ""
    query(roost, "INSERT INTO schema_version (version) VALUES (99)")
    assert "unfamiliar schema 99" in problems(roost)
    assert roost.ask("api", "[[say:still read]]")["reply"] == "still read"


@pytest.mark.parametrize("trouble", ["missing", "corrupt", "locked", "unfamiliar"])
def test_a_store_in_trouble_is_named_and_the_pane_stays_usable(roost, trouble):
    roost.env["GOOSE_MODE"] = "auto"
    roost.new()
    roost.ask("api", "[[say:before]]")
    folder = database(roost).parent
    folder.rename(kept := folder.with_name("kept"))  # goose writes on, through the files that it holds open
    folder.mkdir()
    with closing(sqlite3.connect(":memory:" if trouble in ("missing", "corrupt") else database(roost))) as other:
        other.execute("CREATE TABLE other (x)")
        if trouble == "locked":
            other.execute("BEGIN EXCLUSIVE")
        if trouble == "corrupt":
            database(roost).write_bytes(b"not a database" * 1000)
        assert f"sessions.db is {trouble}" in problems(roost)
        roost.client.send("api", "[[say:unseen]]")
        eventually(lambda: roost.client.screen("api")["text"].count("unseen") == 2)
    folder.rename(folder.with_name("spoilt"))
    kept.rename(folder)
    assert replies(roost, "api", 2) == ["before", "unseen"]
    assert (problems(roost), roost.client.queue("api")) == ("", [])
    assert roost.client.pane("api")["usage"] == roost.billed()
