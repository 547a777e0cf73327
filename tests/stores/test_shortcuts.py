"""The quick ways to read a record must give what the plain ways do, for real records and for damaged ones."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

from roost.history.extract import extract
from roost.history.said import read_on
from roost.records.scanned import Extracted
from roost.records.texts import Followed
from roost.stores import logs, open_store
from roost.stores.decoding import decoder
from roost.stores.reader import Part
from roost.vendor import Prompted, Replied, TurnEnded, Usage
from roost_vendors.claude.shortcuts import calls, is_silent
from roost_vendors.claude.store import STORE

RECORDED = [
    *Path(__file__).parents[2].glob("fixtures/claude/*/store"),
    *Path(__file__).parent.glob("recorded/claude-*"),
]
PLAIN = replace(
    STORE,
    transcript=replace(STORE.transcript, skim=replace(STORE.transcript.skim, shortcuts=None)),
    beside=tuple(replace(log, skim=replace(log.skim, shortcuts=None)) for log in STORE.beside),
)
ODD_VALUES = [
    *(b"null", b"true", b"0", b"-1", b"-0", b"1.0", b"1e400", b"NaN", b"-Infinity", b"01", b"1.", b"[]", b"{}"),
    *(b"%d" % number for number in (1 << 40, 1 << 48, 1 << 63, 1 << 64, 10**30, -(10**30))),
    *(b'""', b'"7"', b'"\\ud83d"', b'"\\udc80x"', b'"\xff"', b'"\xed\xa0\xbd"', b'"\\x"', b'"\t"', b'"caf\xc3\xa9"'),
    *(b'"1969-12-31T00:00:00Z"', b'"2026-06-01"', b'"<synthetic>"', b'"fast"', b'"advisor_message"', b'"progress"'),
    *(b'"user"', b'"assistant"', b'"text"', b'"tool_use"', b"[" * 5000 + b"]" * 5000),
]
USED = {"input_tokens": 3, "output_tokens": 5, "cache_read_input_tokens": 7, "cache_creation_input_tokens": 11}
PROMPT = {"type": "user", "promptSource": "typed", "uuid": "u", "cwd": "/", "message": {"content": "Go"}}
CALL = {
    "type": "assistant",
    "timestamp": "2026-06-01T12:00:00.123Z",
    "isApiErrorMessage": False,
    "message": {
        "id": "m",
        "model": "claude-opus-5",
        "stop_reason": "tool_use",
        "content": [{"type": "text", "text": "On my way"}],
        "usage": {
            **USED,
            "cache_creation": {"ephemeral_1h_input_tokens": 2},
            "speed": "standard",
            "iterations": [{"type": "message", **USED}],
        },
    },
}
RESULT = {"type": "user", "uuid": "r", "message": {"content": [{"type": "tool_result", "text": "Seen"}]}}


def counted(store, location):
    reader = open_store(store, location, only="calls")
    found = {session.id: extract(reader, Extracted(session, {})) for session in reader.sessions()}
    return {name: replace(each, calls=sorted(each.calls, key=repr), cursor={}) for name, each in found.items()}


def said(store, location):
    reader = open_store(store, location, only="speech")
    found = {session.id: read_on(reader, session, Followed()) for session in reader.sessions()}
    return {name: ("\n".join(piece.text for piece in each.pieces), each.followed.cwd) for name, each in found.items()}


def encoded(record):
    return json.dumps(record).encode() + b"\n"


def variants(value):
    """The value with one part replaced by a mark, or left out."""
    yield "MARK"
    if isinstance(value, dict):
        for name in value:
            yield {key: each for key, each in value.items() if key != name}
            yield from ({**value, name: variant} for variant in variants(value[name]))
    elif isinstance(value, list):
        yield from ([variant] for variant in variants(value[0]))


@pytest.mark.parametrize("location", RECORDED, ids=lambda path: path.name)
def test_shortcuts_agree_on_what_claude_wrote(location):
    assert counted(STORE, location) == counted(PLAIN, location)
    assert said(STORE, location) == said(PLAIN, location)
    lines = [line for path in location.rglob("*.jsonl") for line in path.read_bytes().splitlines()]
    assert list(calls([line for line in lines if b'"usage"' in line])) and any(map(is_silent, lines))


def test_shortcuts_agree_on_damaged_rows(tmp_path):
    whole = encoded(CALL)
    rows = {whole[:50], whole[:50] + b"\n", whole[:-1] + whole, b"\xef\xbb\xbf" + whole, whole[:-1] + b"\r\n", b"\n"}
    for record in (CALL, RESULT, {**RESULT, "planContent": "A plan"}):
        rows |= {encoded(each).replace(b'"MARK"', odd) for each in variants(record) for odd in ODD_VALUES}
    path = tmp_path / "log.jsonl"
    later = whole.replace(b'"output_tokens": 5', b'"output_tokens": 6')
    for row in sorted(rows):
        for lines in ([row, later], [later, row]):
            path.write_bytes(b"".join([encoded(PROMPT), *lines]))
            assert outcome(path, STORE) == outcome(path, PLAIN), row[:1000]


def outcome(path, store):
    counting, speaking = Part("", {}), Part("", {})
    with path.open("rb") as file:
        logs.read_log(file, store.transcript, counting, only="calls")
        logs.read_log(file, store.transcript, speaking, only="speech")
    used = {each.key: each for each in counting.events if isinstance(each, Usage) and (each.input or each.output)}
    speech = [each for each in speaking.events if isinstance(each, Prompted | Replied | TurnEnded)]
    return used, counting.skipped, counting.place, speech


def test_shortcuts_go_on_from_one_batch_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "BATCH", 1000)
    (folder := tmp_path / "projects/p").mkdir(parents=True)
    rows = [encoded(CALL).replace(b'"m"', b'"%d"' % (number // 2)) + encoded(RESULT) for number in range(40)]
    (folder / "s.jsonl").write_bytes(b"".join([encoded(PROMPT), *rows[:9], b"{]\n", *rows[9:], rows[0][:50]]))
    assert (found := counted(STORE, tmp_path)) == counted(PLAIN, tmp_path)
    assert (len(found["s"].calls), found["s"].skipped) == (20, 1)


def decoded(decode, stored):
    try:
        return repr(decode(stored))
    except (ValueError, RecursionError) as error:
        return type(error)


@pytest.mark.parametrize("form", [b"%s", b'{"a": %s, "b": 1, "b": 2}\r\n', b"\xef\xbb\xbf[%s]"])
def test_odd_json_is_decoded_as_by_python(form):
    for odd in [*ODD_VALUES, b"9" * 5000]:
        assert decoded(decoder(), form % odd) == decoded(json.loads, form % odd), odd[:40]


def test_a_number_is_decoded_as_by_python():
    chance = random.Random(1)
    for _ in range(2000):
        whole, part = (chance.randrange(10 ** chance.randint(1, 25)) for _ in range(2))
        for stored in (f"{whole}", f"-{whole}", f"{whole}.{part}", f"{whole}.{part}e{chance.randint(-350, 350)}"):
            assert decoded(decoder(), stored) == decoded(json.loads, stored)
