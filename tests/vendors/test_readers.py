"""Records and screens that the contract does not provoke."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from recordings import fold, restore_store
from roost import matching
from roost.catalog import registry
from roost.matching import Sight
from roost.records.conversation import UNPROMPTED
from roost.stores import open_store
from roost.vendor import Allowance, Opened, Window
from roost.vendor.failures import explain
from roost.verify import fixture
from roost_vendors import claude, codex, opencode, pi

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_claude_counts_a_repeated_message_once_at_its_last_figures():
    used = {"input_tokens": 5, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 100}
    used["cache_creation"] = {"ephemeral_1h_input_tokens": 60}
    messages = [{"id": "one", "model": "m", "usage": used | {"output_tokens": output}} for output in (9, 9, 159)]
    events = (event for message in messages for event in claude.store.read({"type": "assistant", "message": message}))
    [call] = fold(events).calls.values()
    assert (call.input, call.cached, call.cache_write, call.cache_write_1h, call.output) == (125, 20, 100, 60, 159)


@pytest.mark.parametrize(("speed", "model"), [("fast", "m (fast)"), ("standard", "m"), (None, "m")])
def test_claude_names_fast_mode(speed, model):
    message = {"id": "one", "model": "m", "usage": {"input_tokens": 5, "output_tokens": 9, "speed": speed}}
    assert [call.model for call in claude.store.read_tokens({"type": "assistant", "message": message})] == [model]


def test_codex_names_the_tier_that_its_settings_had_at_each_call():
    memory, models = {}, []
    call = {"turn_id": "t", "response_id": "r", "model": "m", "usage": {"input_tokens": 5, "output_tokens": 9}}
    for settings in ({"service_tier": "priority"}, {}, {"service_tier": "flex"}, {"service_tier": "default"}):
        applied = {"type": "thread_settings_applied", "thread_settings": settings}
        for kind, payload in (("event_msg", applied), ("token_usage_record", call)):
            models += [each.model for each in codex.store.read_tokens({"type": kind, "payload": payload}, memory, 0)]
    assert models == ["m (fast)", "m", "m (flex)", "m"]


def test_codex_marks_a_subagents_rollout():
    header = {"type": "session_meta", "payload": {"cwd": "/p", "parent_thread_id": "mother"}}
    assert list(codex.store.read(header)) == [Opened(cwd="/p", parent="mother")]


class OpenCodeStore:
    """The recorded schema, written to as OpenCode does, and read as the daemon does: a little at a time."""

    def __init__(self, folder):
        location = restore_store(FIXTURES / "opencode" / opencode.VENDOR.verified[0], folder)
        self.database = sqlite3.connect(location, isolation_level=None)
        self.reader, self.cursor, self.events = open_store(opencode.VENDOR.store, location), {}, []

    def write(self, id, at, *parts, **data):
        role = "assistant" if "parentID" in data else "user"
        ended = {"completed": at + 1} if "finish" in data else {}
        tokens = {"input": 10, "output": 1, "reasoning": 0, "cache": {"read": 0, "write": 0}}
        message = {"role": role, "modelID": "m", "time": {"created": at, **ended}, "tokens": tokens, **data}
        self.database.execute("REPLACE INTO message VALUES (?, 's', ?, 0, ?)", (id, at, json.dumps(message)))
        for n, part in enumerate(parts):
            text = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            self.database.execute("REPLACE INTO part VALUES (?, ?, 's', 0, 0, ?)", (f"{id}.{n}", id, text))
        batch = self.reader.read("s", self.cursor)
        assert not batch.skipped
        self.cursor, self.events = batch.cursor, self.events + batch.events

    def turns(self):
        return [(turn.prompt, turn.outcome, turn.reply) for turn in fold(self.events).turns.values()]


@pytest.fixture
def store(tmp_path):
    store = OpenCodeStore(tmp_path)
    with closing(store.database), closing(store.reader):
        yield store


def test_opencode_fills_rows_in_place_and_stores_a_queued_prompt_at_once(store):
    store.write("u1", 100)
    store.write("u1", 100, "first")
    store.write("a1", 100, "", parentID="u1")
    store.write("u2", 200, "queued")
    store.write("a1", 100, "one", parentID="u1", finish="stop")
    assert store.turns() == [("first", "completed", "one"), ("queued", None, None)]


def test_opencode_goes_on_with_a_turn_after_compacting_it(store):
    store.write("u1", 100, "long job")
    store.write("a1", 110, parentID="u1", finish="tool-calls")
    store.write("u2", 120, {"type": "compaction", "auto": True})
    store.write("a2", 130, "a summary", parentID="u2", finish="stop", summary=True)
    assert store.turns() == [("long job", None, None)]
    store.write("u3", 140, {"type": "text", "text": "Continue", "synthetic": True})
    store.write("a3", 150, "done", parentID="u3", finish="stop")
    assert store.turns() == [("long job", "completed", "done")]
    assert fold(store.events).tokens.input == 30


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("429 Rate limit reached for requests.", "rate_limited"),
        ("429 You exceeded your current quota, please check your plan.", "quota"),
        ("500 Oops", "unknown"),
    ],
)
def test_opencode_explains_what_it_retries_for_longer_than_the_contract_waits(said, kind):
    assert explain(opencode.VENDOR.failures, said)["kind"] == kind


@pytest.mark.parametrize("name", ["goose", "claude", "codex", "opencode", "kilo"])
def test_an_approval_leads_with_its_command(name):
    vendor = registry.vendor(name)
    scenes = {scene["name"]: scene for scene in fixture.load(FIXTURES / name / vendor.verified[0], "screens")}
    assert "touch made" in matching.match(vendor.asks[0].rule.form, Sight(**scenes["approval"]["sight"]))[:40]


@pytest.mark.parametrize("reset", [{"resets_at": 1060}, {"resets_in_seconds": 60}])
def test_codex_tells_how_much_of_its_limits_is_used(reset):
    limits = {"primary": {"used_percent": 12.5, "window_minutes": 300, **reset}, "secondary": None}
    row = {"timestamp": "1970-01-01T00:16:40Z", "type": "event_msg"}
    events = codex.store.read(row | {"payload": {"type": "token_count", "info": None, "rate_limits": limits}})
    assert list(events) == [Allowance((Window(used_percent=12.5, minutes=300, resets_at=1060),), name="codex", at=1000)]


def test_opencode_takes_a_prompt_typed_during_a_tool_into_the_running_turn(store):
    store.write("u1", 100, "first")
    store.write("a1", 110, parentID="u1")
    store.write("u2", 5000, "steer")
    assert store.turns() == [("first", None, None)]
    store.write("a1", 110, parentID="u1", finish="tool-calls", time={"created": 110, "completed": 9000})
    store.write("a2", 9001, "both", parentID="u2", finish="stop")
    assert store.turns() == [("first\n\nsteer", "completed", "both")]


def test_pi_takes_a_prompt_that_waited_for_a_tool_into_the_running_turn():
    def row(second, role, text, **more):
        message = {"role": role, "content": [{"type": "text", "text": text}], **more}
        return {"type": "message", "id": text, "timestamp": f"1970-01-01T00:00:0{second}Z", "message": message}

    rows = [
        *(row(1, "user", "cut off", timestamp=999), row(2, "user", "first", timestamp=1999)),
        *(row(3, "assistant", "looking", stopReason="toolUse"), row(6, "user", "steer", timestamp=4000)),
        row(7, "assistant", "both", stopReason="stop"),
    ]
    turns = fold(event for each in rows for event in pi.store.read(each)).turns.values()
    assert [(turn.prompt, turn.reply) for turn in turns] == [("cut off", None), ("first\n\nsteer", "both")]


@pytest.mark.parametrize(
    ("content", "more", "prompts"),
    [
        (
            "<command-message>x</command-message>\n<command-name>/x</command-name>\n<command-args>y</command-args>",
            {},
            ["/x y"],
        ),
        ("<command-name>/model</command-name>", {}, []),
        ("<task-notification><task-id>b1</task-id>", {"promptSource": "system"}, [UNPROMPTED]),
        ("Your usage limit has reset.", {"promptSource": "system", "turnOrigin": "auto_continuation"}, [UNPROMPTED]),
        ("<task-notification> is a tag", {"promptSource": "typed"}, ["<task-notification> is a tag"]),
        ("This session is being continued", {"isCompactSummary": True}, []),
        ("<div> is broken", {}, ["<div> is broken"]),
    ],
)
def test_claude_tells_a_persons_words_from_its_own(content, more, prompts):
    events = claude.store.read({"type": "user", "uuid": "u", "message": {"content": content}, **more})
    assert [turn.prompt for turn in fold(events).turns.values()] == prompts
