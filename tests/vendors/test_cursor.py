"""cursor rewrites the end of its transcript."""

import json

import pytest

from roost.stores import open_store
from roost.vendor import Prompted, TurnEnded
from roost_vendors.cursor import VENDOR, read


def test_a_prompt_keeps_its_key_when_the_end_of_a_turn_is_taken_away(tmp_path):
    path = tmp_path / "projects/srv/agent-transcripts/chat/chat.jsonl"
    path.parent.mkdir(parents=True)
    prompt = {"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>again</user_query>"}]}}
    reader, cursor, keys = open_store(VENDOR.store, tmp_path), {}, set()
    for count in (1, 2, 3):
        rows = [*[prompt] * count, {"type": "turn_ended", "status": "success"}]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        batch = reader.read("chat", cursor)
        cursor = batch.cursor
        keys |= {event.key for event in batch.events if isinstance(event, Prompted)}
        assert (len(keys), batch.skipped) == (count, [])


@pytest.mark.parametrize(
    ("error", "end"),
    [("User aborted request", TurnEnded("interrupted")), ("Overloaded", TurnEnded("failed", said="Overloaded"))],
)
def test_an_error_may_be_an_interrupt(error, end):
    assert list(read({"type": "turn_ended", "status": "error", "error": error})) == [end]
