"""The sidebar and notifications, from panes as plain values."""

import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from roost import shapes
from roost.config import DEFAULT_KEYS, Config
from roost.terminal import rows
from roost.terminal.keys import Key
from roost.terminal.rows import measure
from roost.ui import actions, attention
from roost.ui.actions import ACTIONS
from roost.ui.bindings import Bindings
from roost.ui.sidebar import Sidebar
from roost.ui.theme import Theme


def pane(number, state="idle", ask=None, **fields):
    return {
        **dict.fromkeys(shapes.Pane.__annotations__),
        "notices": [],
        "warnings": [],
        "id": number,
        "name": f"p{number}",
        "vendor": "acme",
        "state": state,
        "since": 0,
        "queued": 0,
        "usage": {"input": 12_000, "cached": 0, "output": 400},
        "estimated": False,
        "ask": ask and {"id": f"{number}:{ask}", "kind": "tool", "text": ask, "command": None},
        **fields,
    }


def asking(number, text="Run it?", **fields):
    return pane(number, "awaiting_input", text, **fields)


def sidebar(panes, height=40, focus=None):
    entries, _ = Sidebar({"/src/shop": panes}, focus, 30, Theme(), 125).entries(height, None)
    return [entry.row for entry in entries]


def words(lines):
    return [text for line in lines if (text := " ".join(rows.to_text(line).split()))]


def test_the_sidebar_reads_without_colour():
    failure = {"kind": "signed_out", "fix": "Sign in.", "said": "401"}
    panes = [
        asking(1, '│ {\n│   "command": "make"\n│ }\n◆ Allow? │', queued=2),
        pane(2, unseen="completed", drift="untested", version="9.0"),
        pane(3, unseen="failed", error=failure),
    ]
    assert words(sidebar(panes)) == [
        "shop",
        *["◆ p1 asking 2m", "acme · 12.4k 2 queued", "make · Allow?"],
        *["✓ p2 done 2m", "acme · 12.4k", "! untested 9.0"],
        *["✗ p3 failed 2m", "acme · 12.4k", "Sign in."],
    ]


def test_a_crowded_sidebar_keeps_the_focus_in_view_and_tells_of_what_is_hidden():
    shown = words(sidebar([*map(pane, range(49)), asking(49)], height=7, focus=20))
    assert (shown[0], shown[3], shown[-1]) == ("↑ 18 more", "▌○ p20 idle 2m", "↓ 27 more ◆")


@given(st.text(st.sampled_from("\x1b\x07\x9b\n\r\t\x01\x02[]2Jm 世\u0301\u202e\ud800a"), max_size=90))
def test_an_agent_s_text_stays_text_within_the_sidebar(text):
    subject = asking(1, "a" + text, name=text, branch=text)
    for row in filter(None, sidebar([subject])):
        assert len(rows.split(row)) == 30
        assert rows.printable(rows.to_text(row)) == rows.to_text(row)
    assert rows.printable(news := attention.news(None, subject)) == news


def test_questions_come_before_finished_turns_and_the_oldest_first():
    panes = [pane(1, unseen="completed"), asking(2, since=9), pane(3), asking(4, since=5)]
    assert [each["id"] for each in attention.waiting(panes)] == [4, 2, 1]


@pytest.mark.parametrize(("seconds", "gone_to"), [(1, [2]), (10, [])])
def test_the_key_for_attention_goes_to_a_question_whose_news_comes_just_after_it(monkeypatch, seconds, gone_to):
    said, visited = [], []
    space = SimpleNamespace(panes={1: pane(1)}, focus=1, say=said.append, hush=said.clear, go_to=visited.append)
    monkeypatch.setattr(actions, "time", SimpleNamespace(monotonic=iter([0, seconds, seconds]).__next__))
    actions.go_to_waiting(space)
    space.on_news()
    assert said == ["Nobody is waiting for you."]
    space.panes[2] = asking(2)
    space.on_news()
    assert (said, visited, space.on_news) == ([], gone_to, None)


def test_each_question_and_each_end_of_a_turn_is_news_once():
    done = pane(1, unseen="completed", since=1)
    story = [pane(1), asking(1), asking(1, queued=1), asking(1, "Again?"), pane(1, "working"), done, done, pane(1)]
    told = [news for news in map(attention.news, story, story[1:]) if news]
    assert told == ["p1 asks: Run it?", "p1 asks: Again?", "p1 finished"]


def test_every_action_has_a_key_and_a_line_of_help_and_a_rebound_key_leaves_its_old_action():
    assert ACTIONS.keys() == DEFAULT_KEYS.keys()
    bindings = Bindings(Config())
    listed = " ".join(keys for entries in bindings.help().values() for keys, _ in entries).split()
    assert {bindings.actions[Key(key)] for key in listed} == ACTIONS.keys()
    rebound = Bindings(Config(keys={"zoom": ("q",)}))
    assert (rebound.keys("zoom"), rebound.keys("detach")) == (["q"], ["d"])


def test_the_workspaces_own_glyphs_are_measured_without_the_table_of_widths(monkeypatch):
    glyphs = "".join(mark.glyph for mark in attention.URGENCY) + "◌○›‹■·…↑↓▌─━│"
    assert wcswidth(glyphs) == len(glyphs)
    monkeypatch.setitem(sys.modules, "wcwidth", None)  # loading it takes as long as a third of an attach
    assert measure(glyphs) == list(glyphs)
