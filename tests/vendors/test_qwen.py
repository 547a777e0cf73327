"""qwen's side calls and retries, which the contract turns off or cannot wait for."""

import pytest

from recordings import fold
from roost.vendor.failures import explain
from roost_vendors.qwen import VENDOR
from roost_vendors.qwen.store import read

PROMPT = {"type": "user", "uuid": "a", "cwd": "/srv", "message": {"parts": [{"text": "go"}]}}
REPLY = {
    "type": "assistant",
    "message": {"parts": [{"text": "hm", "thought": True}, {"text": "done"}]},
    "usageMetadata": {},
}


def telemetry(name, **fields):
    event = {"event.name": f"qwen-code.{name}", "model": "m", **fields}
    return {"type": "system", "subtype": "ui_telemetry", "uuid": name, "systemPayload": {"uiEvent": event}}


def error(call):
    return telemetry("api_error", prompt_id=call, error_message="500 Down.")


def stored(*records):
    return fold(event for record in records for event in read(record))


@pytest.mark.parametrize(
    "records",
    [
        (error("session########0"), REPLY),
        (REPLY, error("compress-1798218977204")),
        (
            REPLY | {"message": {"parts": [{"text": "half"}]}},
            PROMPT | {"uuid": "b", "subtype": "mid_turn_user_message"},
            REPLY,
        ),
    ],
    ids=["a retry", "a failed side call", "steering"],
)
def test_it_is_still_one_completed_turn_after(records):
    assert [(turn.outcome, turn.reply) for turn in stored(PROMPT, *records).turns.values()] == [("completed", "done")]


def test_a_prompt_is_what_was_typed_without_the_files_it_names():
    parts = ["see @a.txt", "\n--- Content from referenced files ---", "\nContent from a.txt:\n", "hi"]
    row = PROMPT | {"message": {"parts": [{"text": part} for part in parts]}}
    assert [turn.prompt for turn in stored(row).turns.values()] == ["see @a.txt"]


@pytest.mark.parametrize("output", [43, 35], ids=["with thoughts", "without"])
def test_output_includes_thoughts_whichever_way_the_provider_counts(output):
    counts = {"input": 1217, "output": output, "cached_content": 301, "thoughts": 8, "total": 1260}
    tokens = stored(telemetry("api_response", **{f"{name}_token_count": n for name, n in counts.items()})).tokens
    assert (tokens.input, tokens.cached, tokens.output, tokens.reasoning) == (1217, 301, 43, 8)


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("429 You exceeded your current quota, please check your plan.", "quota"),
        ("429 Rate limit reached for requests.", "rate_limited"),
    ],
)
def test_failures(said, kind):
    assert explain(VENDOR.failures, said)["kind"] == kind
