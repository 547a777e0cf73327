"""copilot's subagents, notices and slow failures, which the contract does not reach."""

import pytest

from recordings import fold
from roost import matching
from roost.matching import Sight
from roost.vendor.failures import explain
from roost.verify.replay import shows
from roost_vendors.copilot import VENDOR
from roost_vendors.copilot.store import read

FOOTER = " Interactive · Manual Approval · / comman gpt-4.1"
GAVE_UP = "Failed to get response from the AI model; retried 5 times (total retry wait time: 52.20 seconds) Last error:"


def composer(text="", footer=FOOTER):
    return [" /srv/project", "╻▄▄▄▄", f"┃ {text}".rstrip(), "╹▀▀▀▀", footer]


def test_a_subagent_adds_tokens_and_no_turn():
    def step(prompt, reply, **owner):
        rows = {
            "user.message": {"content": prompt},
            "session.usage_record": {"usage": {"inputTokens": 100, "outputTokens": 10}},
            "assistant.message": {"content": reply, "toolRequests": []},
        }
        return [{"type": kind, "id": prompt + kind, "timestamp": None, "data": rows[kind], **owner} for kind in rows]

    records = [*step("go", "outer"), *step("look", "inner", agentId="25b6a15b")]
    stored = fold(event for record in records for event in read(record))
    assert [(turn.prompt, turn.reply) for turn in stored.turns.values()] == [("go", "outer")]
    assert stored.tokens.input == 200


@pytest.mark.parametrize(
    "lines",
    [
        ["◉ Compacting conversation history (0s)", *composer()],
        composer(footer=" ● Loading:"),
        composer("Execute shell command", " Shell · Manual Approval  · esc exit shel gpt-4.1"),
    ],
    ids=["compacting", "loading", "shell mode"],
)
def test_its_composer_alone_is_not_ready(lines):
    assert shows(VENDOR, Sight(composer()), "ready")
    assert matching.match(VENDOR.ready.form, Sight(lines)) is None


def test_a_form_is_a_question():
    form = [" Copilot needs information.", " Which one", "", " ❯ A", "   B", ""]
    keys = " ↑/↓ select · enter accept · ctrl+d decline · esc cancel"
    assert shows(VENDOR, Sight(["────", *form, keys, "────"]), "ask:question")


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("429 You exceeded your current quota, please check your plan.", "quota"),
        ("429 Rate limit reached for requests.", "rate_limited"),
    ],
)
def test_failures(said, kind):
    assert explain(VENDOR.failures, f"{GAVE_UP} {said}")["kind"] == kind
