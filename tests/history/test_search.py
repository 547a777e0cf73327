"""Search, on stores in claude's format and on those that every real CLI wrote."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from history.test_index import FIXTURES, NOON, Home, call, prompt
from recordings import restore_store
from roost.errors import Invalid, NotFound
from roost.history import places
from roost.history.places import identify
from roost.history.search import search
from roost.verify import fixture


def reply(text, key="r", at=NOON):
    record = call(key, 1, at=at)
    record["message"]["content"] = [{"type": "text", "text": text}]
    return record


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    home.write("aaaa-1", prompt("Fix the Café's Straße"), reply("filler " * 300 + "See src/main.py:foo_bar() in Łódź."))
    home.write("aaaa-2", prompt("数据库迁移失败了"), reply("한국어로 테스트합니다。データベース ПРИВЕТ किताब"))
    return home


def found(home, query, **options):
    return [hit["session"] for hit in search(home.paths, home.env, query, **options)]


@pytest.mark.parametrize(
    ("query", "sessions"),
    [
        *((query, ["aaaa-1"]) for query in ("cafe", "CAFE\u0301", "strasse", "lodz fix", "main.py:foo_bar()", "fill*")),
        *((query, ["aaaa-2"]) for query in ("迁移", "库", "테스트", "データ", "привет", "किताब", '"привет')),
        *((query, []) for query in ("移迁", "caf", "cafe 迁移", '"the fix"', "???", 'NEAR(a b) OR -"', "テータ")),
    ],
)
def test_what_is_found(home, query, sessions):
    assert found(home, query) == sessions


def test_a_snippet_shows_the_place_as_it_was_written(home):
    (hit,) = search(home.paths, home.env, "LODZ")
    assert hit["snippet"].startswith("…filler") and hit["snippet"].endswith("foo_bar() in Łódź.")
    assert (hit["vendor"], hit["cwd"], hit["at"]) == ("claude", "/work", NOON)


def test_the_index_follows_the_stores(home):
    assert found(home, "zebra") == []
    path = home.write("aaaa-1", prompt("A zebra"), reply("An okapi", "later", NOON + 100))
    assert found(home, "zebra cafe") == found(home, "okapi", since=NOON + 50) == ["aaaa-1"]
    assert found(home, "lodz", since=NOON + 50) == found(home, "zebra", vendor="codex") == []
    home.write("bbbb-3", prompt("A zebra in a cafe, zebra and all"))
    assert found(home, "zebra cafe") == ["bbbb-3", "aaaa-1"]
    path.unlink()
    assert (found(home, "zebra"), found(home, "okapi")) == (["bbbb-3"], [])


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"*()^:-+ \0\ud800'), max_size=20))
def test_any_query_is_only_words(home, query):
    assert found(home, f"nowhere {query}") == []


def test_a_history_that_is_read_on_several_cores_is_all_found(home):
    for number in range(70):
        home.write(number, prompt(f"Number w{number}"))
    home.write("long", prompt("Number"), *(reply(f"v{n} " + "filler " * 40_000, f"r{n}") for n in range(9)))
    env = {**os.environ, **home.env, "ROOST_HOME": str(home.folder / "roost")}
    command = [sys.executable, "-m", "roost", "search", "number", "--limit", "100", "--json"]
    assert len(json.loads(subprocess.check_output(command, env=env))) == 71
    assert found(home, "v0 v4 v8", progress=pytest.fail) == ["long"]
    assert found(home, "w69") == ["69"]


def test_a_prefix_names_one_session(home):
    home.write("bbbb-3", prompt("Another"))
    assert identify(home.paths, home.env, "bbbb")[1] == "bbbb-3"
    with pytest.raises(Invalid, match="2 sessions begin"):
        identify(home.paths, home.env, "aaaa")
    with pytest.raises(NotFound):
        identify(home.paths, home.env, "b")


def test_a_price_in_the_config_counts_at_once(home):
    home.write("cccc", prompt("Go"), call("own", 1000, model="home-made"))
    assert {row["key"]: row["cost"] for row in home.usage("model")}["home-made"] is None
    home.paths.config.write_text('[prices."home-made"]\ninput = 10\noutput = 2\n')
    assert {row["key"]: row["cost"] for row in home.usage("model")}["home-made"] == 0.003


@pytest.mark.parametrize(
    "folder", [path.parent for path in sorted(FIXTURES.glob("*/*/sessions.json"))], ids=lambda path: path.parent.name
)
def test_each_recorded_store_is_searched_by_prompt_and_by_reply(folder, tmp_path, monkeypatch):
    home, name, location = Home(tmp_path), folder.parent.name, restore_store(folder, tmp_path)
    monkeypatch.setattr(places, "located_by", lambda vendor, *_: location if vendor.name == name else None)
    sessions = fixture.load(folder, "sessions").items()
    turns = [(key, turn) for key, session in sessions for turn in session["turns"] if turn["outcome"] == "completed"]
    for key, turn in turns[:2] + turns[-1:]:
        for text in filter(None, (turn["prompt"], turn["reply"])):
            assert key in found(home, " ".join(text.split()[:8]), vendor=name)
