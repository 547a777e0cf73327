"""What gemini stores that looks like a prompt or a reply, and is none."""

import json

import pytest

from recordings import fold
from roost.matching import Sight
from roost.stores import open_store
from roost.vendor import Opened, Prompted
from roost.vendor.failures import explain
from roost.verify.replay import terminal_of
from roost_vendors.gemini import VENDOR
from roost_vendors.gemini.store import read

SESSION = "73b25ac2-21c8-4a18-af52-32aaff5d2ea4"
DATED = {"$set": {"lastUpdated": "2026-12-25T17:10:43.155Z"}}


def user(key, text, **more):
    return {"id": key, "type": "user", "content": [{"text": text}], **more}


def turns(*records):
    stored = fold(event for record in records for event in read(record))
    return [(turn.prompt, turn.outcome, turn.reply) for turn in stored.turns.values()]


@pytest.mark.parametrize("step", [1, 7, 10_000])
def test_compression_replays_no_prompt_wherever_a_read_falls(tmp_path, step):
    replayed = [user("b", "a summary"), {"id": "c", "type": "gemini", "content": []}, user("d", "again")]
    records = [{"sessionId": SESSION}, user("a", "again"), DATED, *replayed, {"$patch": {}}, DATED]
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in [*records, user("e", "again"), DATED])
    path = tmp_path / f"tmp/project/chats/session-2026-12-25T17-10-{SESSION[:8]}.jsonl"
    path.parent.mkdir(parents=True)
    reader, cursor, keys = open_store(VENDOR.store, tmp_path), {}, []
    for end in range(step, len(text) + step, step):
        path.write_text(text[:end])
        batch = reader.read(SESSION, cursor)
        cursor = batch.cursor
        keys += [event.key for event in batch.events if isinstance(event, Prompted)]
    assert keys == ["a", "e"]


@pytest.mark.parametrize("nudge", ["Please continue.", "System: Potential loop detected. Details: none."])
def test_its_own_nudge_goes_on_with_the_turn(nudge):
    first, second = ({"id": text, "type": "gemini", "content": text, "model": "m"} for text in ("half", "whole"))
    nudged = user("b", nudge, displayContent=[{"text": "go"}])
    assert turns(user("a", "go"), first, nudged, second) == [("go", "completed", "whole")]


def test_a_person_may_say_what_its_nudge_does():
    assert turns(user("a", "Please continue.")) == [("Please continue.", None, None)]


def test_a_prompt_is_what_was_typed_without_the_files_it_names():
    row = user("a", "see @a.txt\n--- Content from referenced files ---", displayContent=[{"text": "see @a.txt"}])
    assert turns(row) == [("see @a.txt", None, None)]


def test_the_opening_context_gives_the_folder_and_no_prompt():
    row = user("a", "<session_context>\nToday.\n- **Workspace Directories:**\n  - /srv/my app\n  - /srv/other\n")
    assert list(read(row)) == [Opened(cwd="/srv/my app")]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("[API Error: API key not valid. Please pass a valid API key. (Status: INVALID_ARGUMENT)]", "signed_out"),
        ("[API Error: You have exhausted your daily quota on this model.]", "quota"),
        (
            "[API Error: Slow down.]\nPlease wait and try again later. To increase your limits, request a quota",
            "rate_limited",
        ),
        ("[API Error: The input has 401429 tokens.]", "unknown"),
    ],
)
def test_failures(said, kind):
    assert explain(VENDOR.failures, said)["kind"] == kind


def test_a_prompt_that_waits_for_its_mcp_servers_is_work():
    above = ["ℹ Waiting for MCP servers to initialize...", "", "  Queued (press ↑ to edit):", "    hello", ""]
    composer = ["▄" * 40, " >   Type your message or @path/to/file", "▀" * 40, " workspace (/directory)"]
    sight = Sight([*above, *composer], " > ", "◇  Ready (project)", modes=[2004])
    assert terminal_of(VENDOR, sight).matches.keys() & {"idle", "busy"} == {"busy"}
