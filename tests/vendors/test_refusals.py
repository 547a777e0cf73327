"""What CLIs say and show at the limits that need an account or minutes of retries, and so are not in the contract."""

import pytest

from recordings import fold
from roost.catalog import registry
from roost.matching import Sight
from roost.panes.questions.asks import question_on
from roost.vendor.failures import explain
from roost.verify.replay import terminal_of
from roost_vendors.copilot import store as copilot
from roost_vendors.pi import store as pi


@pytest.mark.parametrize(
    ("vendor", "said", "kind"),
    [
        ("claude", "Weekly limit reached · resets Jan 3, 10am", "quota"),
        ("claude", "5-hour limit reached · resets 3pm", "quota"),
        ("claude", "You're out of extra usage · resets 11:30am (Asia/Colombo)", "quota"),
        ("claude", "API Error: Repeated 529 Overloaded errors. The API is at capacity", "rate_limited"),
        ("claude", "Opus is experiencing high load, please use /model to switch to Sonnet", "rate_limited"),
        ("claude", "API Error: Server is temporarily limiting requests (not your usage limit)", "rate_limited"),
        ("claude", "Prompt is too long", "unknown"),
        ("claude", "Context limit reached · /compact or /clear to continue", "unknown"),
        ("codex", "You hit your spend cap set in your workspace. Increase your spend cap to continue.", "quota"),
        ("copilot", "You've run out of your AI credits.", "quota"),
        ("copilot", "You've reached your weekly rate limit. Please wait for your limit to reset", "rate_limited"),
        ("gemini", "[API Error: The model is overloaded. Please try again later.]", "rate_limited"),
        ("aider", "litellm.APIError: APIError: OpenAIException - Insufficient credits.", "quota"),
        ("aider", "litellm.InternalServerError: AnthropicException - Overloaded", "rate_limited"),
        ("pi", "400 This request can use at most 529 tokens", "unknown"),
        ("opencode", "EDQUOT: disk quota exceeded, write", "unknown"),
    ],
)
def test_the_words_tell_the_kind(vendor, said, kind):
    assert explain(registry.vendor(vendor).failures, said)["kind"] == kind


@pytest.mark.parametrize(("stored", "kind"), [("quota", "quota"), ("rate_limit", "rate_limited"), ("query", "unknown")])
def test_the_type_that_copilot_stores_counts_whatever_the_words(stored, kind):
    error = {"errorType": stored, "message": "Words that nobody has met."}
    [ended] = copilot.read({"type": "session.error", "id": "1", "timestamp": None, "data": error})
    assert explain(registry.vendor("copilot").failures, ended.said, ended.code)["kind"] == kind


@pytest.mark.parametrize(("stored", "kind"), [("internal_server_error", "unknown"), ("other", "rate_limited")])
def test_a_server_error_is_no_limit_though_codex_words_it_as_one(stored, kind):
    said = "We\u2019re currently experiencing high demand, which may cause temporary errors."
    assert explain(registry.vendor("codex").failures, said, stored)["kind"] == kind


def boxed(*lines):
    return ["╭" + "─" * 70 + "╮", *(f"│ {line:<68} │" for line in lines), "╰" + "─" * 70 + "╯"]


LIMITED = ("Usage limit reached for gemini-2.5-pro.", "Access resets at 3:00 PM GMT-3.", "")
CREDITS = ("● 1. Use AI Credits - Continue this request (Overage)", "  2. Manage - View balance")


@pytest.mark.parametrize(
    ("vendor", "lines", "keys"),
    [
        ("copilot", boxed("Switch to auto mode?", "", "❯ 1. Yes", "  2. Yes (always)", "  3. No (Esc)"), ("Escape",)),
        ("gemini", boxed(*LIMITED, *CREDITS, "  3. Stop - Abort request"), ("3",)),
        ("gemini", boxed(*LIMITED, *CREDITS, "  3. Switch to flash", "  4. Stop - Abort request"), ("4",)),
        ("gemini", boxed('Model "x" was not found or is invalid.', "● 1. Switch to flash", "  2. Stop"), None),
    ],
)
def test_a_dialog_at_a_limit_is_closed_with_the_choice_that_spends_nothing(vendor, lines, keys):
    spec = registry.vendor(vendor)
    ask = question_on(terminal_of(spec, Sight(lines)), spec).ask
    assert (ask.no if ask.at_limit else None) == keys


@pytest.mark.parametrize(
    ("said", "informs"),
    [
        (("We're changing auto mode to no longer charge for", "classifier requests in Claude Code."), True),
        (("Your plan has changed.",), False),
    ],
)
def test_only_claudes_notice_on_auto_mode_is_passed_in_a_sandbox_with_nobody_there(said, informs):
    spec, lines = registry.vendor("claude"), (f"  {line}" for line in (*said, "", "enter to continue · esc to cancel"))
    ask = question_on(terminal_of(spec, Sight(["─" * 52, *map(str.rstrip, lines)])), spec).ask
    assert (ask.yes, ask.informs) == (("Enter",), informs)


def test_a_turn_that_an_extension_of_pis_begins_is_on_record():
    def reply(text):
        return {"type": "message", "message": {"role": "assistant", "stopReason": "stop", "content": text}}

    asked, injected = {"type": "message", "message": {"role": "user", "content": "go"}}, {"type": "custom_message"}
    records, memory = [injected, asked, reply("one"), injected, reply("two")], {}
    stored = fold(event for at, record in enumerate(records) for event in pi.read(record | {"id": at}, memory))
    assert [(turn.unprompted, turn.reply) for turn in stored.turns.values()] == [(False, "one"), (True, "two")]
