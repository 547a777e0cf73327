"""The index, on stores in claude's format and on those that every real CLI wrote."""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from recordings import restore_store
from roost import prices
from roost.catalog import registry
from roost.errors import Unavailable
from roost.history import places, reports, tables, transcript
from roost.records.index import PAGE
from roost.system.paths import Paths
from roost.verify import fixture

FIXTURES = Path(__file__).parents[2] / "fixtures"
NOON = datetime(2026, 6, 1, 12, tzinfo=UTC).timestamp()


def prompt(text, cwd="/work"):
    return {"type": "user", "promptSource": "typed", "uuid": text, "cwd": cwd, "message": {"content": text}}


def call(key, output, model="claude-haiku-4-5", at=NOON):
    message = {"id": key, "model": model, "usage": {"input_tokens": 100, "output_tokens": output}}
    return {"type": "assistant", "timestamp": datetime.fromtimestamp(at, UTC).isoformat(), "message": message}


class Home:
    def __init__(self, folder):
        self.folder, self.paths, self.env = folder, Paths.under(folder / "roost"), {"HOME": str(folder)}
        self.warnings, self.read = [], []

    def write(self, session, *records, at=None):
        path = self.folder / f".claude/projects/p/{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.writelines(each if isinstance(each, str) else json.dumps(each) + "\n" for each in records)
        if at:
            os.utime(path, (at, at))
        return path

    def usage(self, by="vendor", since=0):
        told = {"warn": self.warnings.append, "progress": lambda *step: self.read.append(step)}
        return reports.usage(self.paths, self.env, by, since, **told)

    def outputs(self, by="vendor", since=0):
        return {row["key"]: row["output"] for row in self.usage(by, since)}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def test_the_latest_figures_of_a_call_win_even_across_scans(home):
    whole = json.dumps(call("m", 159)) + "\n"
    home.write("s", prompt("hi"), call("m", 9), call("m", 9), whole[:50])
    assert home.outputs() == {"claude": 9}
    home.write("s", whole[50:])
    assert home.outputs() == {"claude": 159}
    assert home.warnings == []


def test_a_repeat_reads_only_what_changed(home):
    for name in "abc":
        home.write(name, prompt(name), call(name, 1))
    home.usage()
    home.read.clear()
    home.write("b/subagents/helper", call("d", 10))
    assert home.outputs() == home.outputs() == {"claude": 13}
    assert home.read == [("claude", 0, 1)]


def test_a_forks_copy_counts_once_and_still_counts_when_the_original_is_deleted(home):
    original = home.write("original", prompt("hi", "/a"), call("shared", 10), call("later", 5), at=NOON)
    home.write("fork", prompt("hi", "/b"), call("shared", 10), call("own", 1))
    assert home.outputs("project") == {"/a": 15, "/b": 1}
    original.unlink()
    assert home.outputs("project") == {"/b": 11}
    shutil.rmtree(home.folder / ".claude")
    assert home.usage() == []


def test_since_goes_by_the_call_and_not_the_session(home):
    home.write("s", prompt("hi"), call("old", 1), call("new", 2, at=NOON + 86400))
    days = [datetime.fromtimestamp(at).date().isoformat() for at in (NOON, NOON + 86400)]
    assert list(home.outputs("day").items()) == [(days[0], 1), (days[1], 2)]
    assert home.outputs(since=NOON + 86400) == {"claude": 2}


def test_an_unknown_price_is_never_zero(home):
    home.write("s", prompt("hi"), call("a", 100_000), call("b", 1, model="home-made"))
    assert [tables.dollars(row) for row in home.usage("model")] == ["$0.50", "unknown"]
    assert [tables.dollars(row) for row in home.usage()] == ["$0.50 + unknown"]


def test_bad_records_cost_only_themselves_and_are_always_mentioned(home):
    bad = [call("a", None), call("b", "7"), call("c", 10**30), call("d", -1), call("e", 1, model=[]), "{]\n"]
    home.write("s", prompt("half \ud83d", "/\udc80"), *bad, call("good", 3))
    assert home.outputs() == home.outputs() == {"claude": 3}
    assert [warning.endswith("left out: 6.") for warning in home.warnings] == [True, True]


def test_a_call_whose_id_is_no_text_still_counts_once(home):
    home.write("s", prompt("hi"), call(7, 1), call(7, 2), call(["a"], 10))
    assert home.outputs() == {"claude": 12}


def test_a_models_prices_are_looked_up_once(home, monkeypatch):
    home.write("s", prompt("hi"), call("a", 100_000), call("b", 1, model="home-made"))
    home.usage()
    monkeypatch.setattr(prices, "schedule", pytest.fail)
    home.write("s", call("c", 100_000), call("d", 1, model="home-made"))
    assert [(row["cost"], row["unpriced_calls"]) for row in home.usage()] == [(1.0002, 2)]


def test_a_corrupt_store_is_named_and_hides_no_other(home):
    home.write("s", prompt("hi"), call("a", 1))
    broken = home.folder / ".local/share/goose/sessions/sessions.db"
    broken.parent.mkdir(parents=True)
    broken.write_text("not a database" * 100)
    assert home.outputs() == {"claude": 1}
    assert f"{broken} is corrupt" in home.warnings[0]


@pytest.mark.parametrize("harm", ["another format", "garbage", "a damaged page"])
def test_the_index_is_private_and_is_made_anew_when_it_cannot_be_trusted(home, harm):
    home.write("s", prompt("hi"), call("a", 1))
    home.usage()
    path = home.paths.state / "history.db"
    if harm == "another format":
        with closing(sqlite3.connect(path)) as index:
            index.executescript("UPDATE calls SET output = 99; PRAGMA user_version=99")
    else:
        path.write_bytes(path.read_bytes()[: 0 if harm == "garbage" else PAGE].ljust(path.stat().st_size, b"x"))
    if harm == "a damaged page":
        with pytest.raises(Unavailable, match="Try again"):
            home.usage()
    assert home.outputs() == {"claude": 1}
    assert path.stat().st_mode & 0o777 == 0o600


def test_threads_share_a_first_scan(home):
    for number in range(30):
        home.write(number, prompt(str(number)), call(str(number), 1))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: home.outputs(), range(4))) == [{"claude": 30}] * 4


def test_sessions_come_newest_first_without_their_markers(home):
    home.write("new", prompt("second [roost:0123456789ab]", "/b"), prompt("more"), at=NOON + 1)
    home.write("old", prompt("first", "/a"), at=NOON)
    home.write("empty", {"type": "mode"})
    listed = reports.sessions(home.paths, home.env)
    assert [(each["session"], each["cwd"], each["prompt"]) for each in listed] == [
        ("new", "/b", "second"),
        ("old", "/a", "first"),
    ]
    assert reports.sessions(home.paths, home.env, "goose") == []


@pytest.mark.parametrize("model", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1"])
def test_a_csv_cell_stays_text(home, model):
    home.write("s", prompt("hi"), call("a", 1, model=model + ',"x"'))
    (row,) = csv.DictReader(tables.as_csv(home.usage("model"), "model").splitlines())
    assert (row["model"][0], row["model"][-4:], row["output"], row["cost"]) == ("'", ',"x"', "1", "unknown")


@pytest.mark.parametrize(
    ("reply", "tail"), [("```py\nx", "x\n```\n\n*"), ("````\n```\nx", "x\n````\n\n*"), ("```\nx\n```", "x\n```\n\n*")]
)
def test_a_code_block_never_runs_into_the_next_turn(reply, tail):
    usage = {"input": 1, "cached": 0, "output": 1}
    turn = {"prompt": "p", "reply": reply, "outcome": None, "error": None, "usage": usage, "started_at": None}
    assert tail in "\n".join(transcript.markdown("p", "v", "s", None, [turn]))


@pytest.mark.parametrize(
    "folder", [path.parent for path in sorted(FIXTURES.glob("*/*/sessions.json"))], ids=lambda path: path.parent.name
)
def test_each_recorded_store_adds_up_and_exports(folder, home, monkeypatch):
    name, expected = folder.parent.name, fixture.load(folder, "sessions")
    location = restore_store(folder, home.folder)
    monkeypatch.setattr(places, "located_by", lambda vendor, *_: location if vendor is registry.vendor(name) else None)
    total = tables.total(home.usage())
    for count in ("input", "cached", "output"):
        assert total[count] == sum(session["tokens"][count] for session in expected.values())
    assert home.warnings == []
    listed = {each["session"] for each in reports.sessions(home.paths, home.env)}
    assert listed >= {key for key, session in expected.items() if session["turns"] and registry.vendor(name).resume}
    for key, session in expected.items():
        with transcript.reading(home.paths, home.env, name, key) as reader:
            stored = list(transcript.stored_turns(reader, name, key))
        # The CLI stores the backslash by which roost kept a prompt from being a command.
        exported = [(turn["prompt"].strip().removeprefix("\\"), turn["reply"]) for turn in stored]
        completed = [(turn["prompt"], turn["reply"]) for turn in session["turns"] if turn["outcome"] == "completed"]
        assert [(text, reply) for text, reply in completed if (text.removeprefix("\\"), reply) not in exported] == []


def test_a_file_that_looks_like_a_session_and_gives_nothing_is_named_until_it_gives_something(home):
    home.write("settings", {"type": "mode"}, {"type": "user", "cwd": "/", "message": {"content": "<command-name>"}})
    home.write("blank")
    assert (home.usage(), home.warnings) == ([], [])
    strange = home.write("a", {"kind": "turn", "words": "hi"})
    home.write("b", {"type": "mode"}, {"said": {"role": "assistant"}})
    assert home.usage() == home.usage() == []
    assert [(str(strange) in warning, "1 more" in warning) for warning in home.warnings] == [(True, True)] * 2
    home.warnings.clear()
    for name in "ab":
        home.write(name, prompt(name))
    assert (home.usage(), home.warnings) == ([], [])


def test_a_history_that_is_read_on_several_cores_counts_each_call_for_the_oldest_session(home):
    for number in range(100):
        home.write(number, prompt("hi", f"/{number}"), call("shared", 10), call(str(number), 1), at=NOON + number)
    env = {**os.environ, **home.env, "ROOST_HOME": str(home.folder / "roost")}
    subprocess.run([sys.executable, "-m", "roost", "sessions", "claude"], env=env, check=True, capture_output=True)
    assert home.outputs("project") == {"/0": 11} | {f"/{number}": 1 for number in range(1, 100)}
    assert [row["cost"] for row in home.usage()] == [0.01065]
    assert home.read == []
