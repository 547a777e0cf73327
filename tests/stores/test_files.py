import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roost.stores import open_store
from roost.stores.files import session_in
from roost.stores.location import locate
from roost.stores.reader import Part
from roost.system.paths import Paths
from roost.vendor import Files, JsonFile, JsonLines, Prompted, Usage

UUID = "0199a213-81c0-7800-8aa1-bbab2a035a53"


def read(record):
    yield Prompted(record["text"])


def totals(record):
    yield Usage(input=record["in"], output=0, total=True)


STORE = Files(
    ("$ACME/data", "$HOME/.acme"), JsonLines("*/{session}.jsonl", read), (JsonFile("*/{session}.json", totals),)
)


def lines(*texts):
    return "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts).encode()


@pytest.fixture
def log(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project/s.jsonl"


@settings(max_examples=40)
@given(st.lists(st.text(), max_size=6), st.lists(st.integers(0, 300), max_size=8))
def test_a_file_read_as_it_grows_gives_each_record_once(tmp_path_factory, texts, cuts):
    folder = tmp_path_factory.mktemp("store")
    (folder / "p").mkdir()
    content, reader, cursor, seen = lines(*texts), open_store(STORE, folder), {}, []
    for end in [*sorted(cuts), len(content)]:
        (folder / "p/s.jsonl").write_bytes(content[:end])
        batch = reader.read("s", json.loads(json.dumps(cursor)))
        cursor, seen = batch.cursor, [*seen, *batch.events]
        assert not batch.skipped
    assert [event.text for event in seen] == texts
    assert seen == reader.read("s", {}).events


def test_a_rewritten_file_is_read_again_under_the_same_keys(tmp_path, log):
    reader = open_store(STORE, tmp_path)
    log.write_bytes(lines("yes", "yes"))
    first = reader.read("s", {})
    log.write_bytes(b"\n" + lines("yes", "yes", "more"))
    again = reader.read("s", first.cursor)
    assert again.events[:2] == first.events
    assert len({event.key for event in again.events}) == 3


def test_an_odd_record_costs_only_itself(tmp_path, log):
    log.write_bytes(
        b"\xef\xbb\xbf"
        + lines("a").replace(b"\n", b"\r\n")
        + b'{"other": 1}\n\xff{\n'
        + b"[" * 10**5
        + b"\n"
        + lines("b")
    )
    batch = open_store(STORE, tmp_path).read("s", {})
    assert ([event.text for event in batch.events], len(batch.skipped)) == (["a", "b"], 3)


def test_a_long_file_comes_in_bounded_batches(tmp_path, log):
    log.write_bytes(lines(*["x" * 10_000] * 300))
    sizes = [len(batch.events) for batch in open_store(STORE, tmp_path).batches("s", {})]
    assert (sum(sizes), len(sizes)) == (300, 3)


def test_a_running_total_becomes_its_differences(tmp_path, log):
    reader, cursor, steps = open_store(STORE, tmp_path), {}, []
    log.touch()
    for total in (10, 10, 25):
        log.with_suffix(".json").write_text(json.dumps({"in": total}))
        batch = reader.read("s", cursor)
        cursor, steps = batch.cursor, [*steps, *(event.input for event in batch.events)]
    assert steps == [10, 15]


def test_an_id_is_never_a_pattern_or_a_path(tmp_path, log):
    log.touch()
    reader = open_store(STORE, tmp_path)
    assert [bool(reader.find(each)) for each in ("s", "*", "[s]", "../project/s", "")] == [True] + [False] * 4


def test_the_id_in_a_file_name():
    assert session_in("*/rollout-*-{session}.jsonl", f"25/rollout-2026-12-25T10-00-00-{UUID}.jsonl") == UUID
    assert session_in("*/{session}/log", "a/ses_1/log") == "ses_1"


@pytest.mark.parametrize(("value", "expected"), [("/a", "/a/data"), ("", "/h/.acme"), ("relative", "/h/.acme")])
def test_the_first_absolute_place_is_the_store(tmp_path, value, expected):
    assert str(locate(STORE, {"ACME": value, "HOME": "/h"}, "/", Paths.under(tmp_path))) == expected


@pytest.mark.parametrize(
    "odd", [{"input": 2**64 - 1}, {"input": -1}, {"output": "9"}, {"cost": math.nan}, {"model": {}}]
)
def test_a_value_that_cannot_be_recorded_costs_its_record_alone(odd):
    part = Part("log", {})
    for position, record in enumerate([odd, {}]):
        part.take(lambda stored: [Usage(**{"input": 1, "output": 1, **stored})], record, position)
    assert (len(part.events), [f"log at 0: ValueError('{next(iter(odd))} is" in each for each in part.skipped]) == (
        1,
        [True],
    )
