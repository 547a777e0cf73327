"""What kimi's recording does not hold: a subagent, and a compaction under way."""

import json

import pytest

from roost.matching import Sight
from roost.verify import replay
from roost_vendors.kimi import VENDOR

COMPOSER = [" ╭─────╮", " │ >   │", " ╰─────╯", " one thinking  /project", "   context: 1% (1k/256k)"]


def test_a_subagent_adds_its_tokens_but_neither_starts_nor_ends_a_turn(tmp_path):
    used = {"inputOther": 600, "inputCacheRead": 400, "inputCacheCreation": 0, "output": 5}
    begun = [
        {"type": "turn.prompt", "origin": {"kind": "user"}, "input": [{"type": "text", "text": "go"}], "time": 1000},
        {"type": "usage.record", "model": "one", "usage": used, "time": 2000},
    ]
    ended = {"type": "turn.ended", "reason": "completed", "time": 3000}
    for agent, records in {"main": begun, "agent-0": [*begun, ended]}.items():
        log = tmp_path / "sessions/wd_project_0/session_1/agents" / agent / "wire.jsonl"
        log.parent.mkdir(parents=True)
        log.write_text("".join(json.dumps(record) + "\n" for record in records))
    stored = replay.read_session(VENDOR.store, tmp_path, "session_1")
    assert [turn.outcome for turn in stored.turns.values()] == [None]
    assert (stored.tokens.input, stored.tokens.output) == (2000, 10)


@pytest.mark.parametrize(
    ("above", "scene"),
    [
        ([" ● Compacting context… · Tip: x"], "working"),
        (["   Compacting context… · Tip: x"], "working"),  # its bullet blinks
        ([" ● It showed", "   ⠋ Working…", "   Compacting context…", ""], "ready"),
    ],
)
def test_work_is_told_from_a_reply_that_quotes_it(above, scene):
    assert replay.shows(VENDOR, Sight([*above, *COMPOSER], " │ > "), scene)


def test_an_approval_whose_top_is_off_the_screen_is_still_one():
    rows = [
        "   ▶ 1. Approve once",
        "     2. Approve for this session",
        "     3. Reject",
        "     4. Reject with feedback",
    ]
    keys = "   ↑/↓ select · 1/2/3/4 choose · ↵ confirm"
    assert replay.shows(VENDOR, Sight(["     echo 49", "", *rows, "", keys, " ───", *COMPOSER[-2:]]), "ask:tool")
